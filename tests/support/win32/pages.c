#include "tests/support/pages.h"

#include <windows.h>

size_t page_bytes(void)
{
    static SYSTEM_INFO system;
    if (!system.dwPageSize)
        GetSystemInfo(&system);
    return system.dwPageSize;
}

char *map_guarded_pages(size_t pages)
{
    const size_t page = page_bytes();
    char *mapping = VirtualAlloc(NULL, pages * page, MEM_RESERVE, PAGE_NOACCESS);
    if (!mapping || !VirtualAlloc(mapping + page, (pages - 2) * page, MEM_COMMIT, PAGE_READWRITE))
        return NULL;
    return mapping;
}

void unmap_pages(char *mapping, size_t pages)
{
    (void)pages;
    VirtualFree(mapping, 0, MEM_RELEASE);
}
