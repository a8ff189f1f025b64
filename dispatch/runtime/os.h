/* Everything that only Linux offers, with fallbacks for other systems. */
#ifndef CENN_DISPATCH_RUNTIME_OS_H
#define CENN_DISPATCH_RUNTIME_OS_H

#include <stdbool.h>
#include <stddef.h>

bool cenn_os_has_neon(void);

/* The CPUs that the calling thread may run on. */
int cenn_os_allowed_cpus(void);

/* Asks for huge pages, which make a large plane much cheaper to touch for the first time. */
void cenn_os_prefer_huge_pages(void *memory, size_t bytes);

#endif
