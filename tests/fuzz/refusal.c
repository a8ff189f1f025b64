#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for tdestroy */
#include "tests/fuzz/refusal.h"

#include <jansson.h>
#include <search.h>
#include <stdlib.h>

#include "tests/support/wrapper.h"
#include "tools/formats/error.h"

enum {
    MAX_BLOCK_BYTES = 1 << 28 /* a few bytes of a sparse format may rightly ask for more */
};

static void *blocks; /* a tree of those in use */

static int compare_addresses(const void *a, const void *b)
{
    return (a > b) - (a < b);
}

static void *noted(void *item)
{
    if (item && !tsearch(item, &blocks, compare_addresses))
        abort();
    return item;
}

WRAPPER(void *, calloc, (size_t count, size_t size))
{
    return count * size > MAX_BLOCK_BYTES ? NULL : noted(__real_calloc(count, size));
}

WRAPPER(void *, realloc, (void *block, size_t size))
{
    if (size > MAX_BLOCK_BYTES)
        return NULL;
    tdelete(block, &blocks, compare_addresses);
    return noted(__real_realloc(block, size));
}

WRAPPER(char *, strdup, (const char *text))
{
    return noted(__real_strdup(text));
}

WRAPPER(void, free, (void *block))
{
    tdelete(block, &blocks, compare_addresses);
    __real_free(block);
}

static void *allocate_json(size_t size)
{
    return noted(malloc(size));
}

typedef struct {
    void (*reader)(const char *path);
    const char *path;
} Reading;

static void read_file(void *context)
{
    const Reading *reading = context;
    reading->reader(reading->path);
}

void read_or_refuse(void (*reader)(const char *path), const char *path)
{
    Messages messages;
    json_set_alloc_funcs(allocate_json, __wrap_free);
    if (attempt(read_file, &(Reading){reader, path}, &messages) && blocks)
        abort();
    tdestroy(blocks, __real_free);
    blocks = NULL;
}
