/* Memory between two inaccessible pages. posix/pages.c and win32/pages.c implement it. */
#ifndef CENN_TESTS_SUPPORT_PAGES_H
#define CENN_TESTS_SUPPORT_PAGES_H

#include <stddef.h>

size_t page_bytes(void);

/* So many pages, of which the first and the last are inaccessible. NULL on failure. */
char *map_guarded_pages(size_t pages);
void unmap_pages(char *mapping, size_t pages);

#endif
