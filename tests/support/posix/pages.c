#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "tests/support/pages.h"

#include <sys/mman.h>
#include <unistd.h>

size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

char *map_guarded_pages(size_t pages)
{
    const size_t page = page_bytes();
    char *mapping = mmap(NULL, pages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED ||
        mprotect(mapping + page, (pages - 2) * page, PROT_READ | PROT_WRITE))
        return NULL;
    return mapping;
}

void unmap_pages(char *mapping, size_t pages)
{
    munmap(mapping, pages * page_bytes());
}
