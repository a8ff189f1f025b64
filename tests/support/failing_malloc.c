/* Preloaded, this fails allocation number FAIL_AT, and then creates the file FAILED_FLAG. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-*): these are glibc's names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

/* libarchive 3.6 and hwloc 2.9 crash on some failures, so their own allocations are spared. */
static bool fails_now(const void *caller)
{
    static atomic_long calls;
    Dl_info place;
    if (dladdr(caller, &place) &&
        (strstr(place.dli_fname, "libarchive") || strstr(place.dli_fname, "libhwloc")))
        return false;
    const char *fail_at = getenv("FAIL_AT"), *flag = getenv("FAILED_FLAG");
    if (!fail_at || !flag || ++calls != strtol(fail_at, NULL, 10))
        return false;
    close(creat(flag, 0600));
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails_now(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails_now(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails_now(__builtin_return_address(0)) ? NULL : __libc_realloc(block, size);
}

/* Or its caller would seem to be libc. */
char *strdup(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = fails_now(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-*) */
