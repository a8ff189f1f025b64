/*
 * What the library needs from the operating system, apart from threads (thread.h). posix.c and
 * win32.c implement both headers, and no other file of the library knows which system it is on.
 */
#ifndef CENN_DISPATCH_RUNTIME_OS_H
#define CENN_DISPATCH_RUNTIME_OS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Like C11's aligned_alloc, but `bytes` may be any size above 0. The memory must go back through
 * cenn_os_aligned_free, because free() cannot release it on Windows.
 */
void *cenn_os_aligned_alloc(size_t alignment, size_t bytes);
void cenn_os_aligned_free(void *memory);

/* Asks for huge pages, which make a large plane much cheaper to touch for the first time. */
void cenn_os_prefer_huge_pages(void *memory, size_t bytes);

/* Seconds since an arbitrary moment, on a clock that never goes back. */
double cenn_os_seconds(void);

/* NEON's dot product of bytes, which is optional before Armv8.4. */
bool cenn_os_has_sdot(void);

/* Counts the CPUs that the calling thread may run on. */
int cenn_os_allowed_cpus(void);

/* The pool uses this to notice that it is in the child of a fork. */
long cenn_os_process_id(void);

#endif
