#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for tdestroy */
#include "tests/fuzz/refusal.h"

#include <archive.h>
#include <jansson.h>
#include <search.h>
#include <setjmp.h>
#include <stdlib.h>

#include "tests/support/wrapper.h"

enum {
    MAX_BLOCK_BYTES = 1 << 28 /* a few bytes of a sparse format may rightly ask for more */
};

static jmp_buf refusal;
static void *blocks, *archives; /* trees of those in use */

static int compare_addresses(const void *a, const void *b)
{
    return (a > b) - (a < b);
}

static void *noted(void *item, void **tree)
{
    if (item && !tsearch(item, tree, compare_addresses))
        abort();
    return item;
}

WRAPPER(void *, calloc, (size_t count, size_t size))
{
    return count * size > MAX_BLOCK_BYTES ? NULL : noted(__real_calloc(count, size), &blocks);
}

WRAPPER(void *, realloc, (void *block, size_t size))
{
    if (size > MAX_BLOCK_BYTES)
        return NULL;
    tdelete(block, &blocks, compare_addresses);
    return noted(__real_realloc(block, size), &blocks);
}

WRAPPER(char *, strdup, (const char *text))
{
    return noted(__real_strdup(text), &blocks);
}

WRAPPER(void, free, (void *block))
{
    tdelete(block, &blocks, compare_addresses);
    __real_free(block);
}

WRAPPER(struct archive *, archive_read_new, (void))
{
    return noted(__real_archive_read_new(), &archives);
}

WRAPPER(int, archive_read_free, (struct archive * archive))
{
    tdelete(archive, &archives, compare_addresses);
    return __real_archive_read_free(archive);
}

WRAPPER(void, _Exit, (int status))
{
    longjmp(refusal, status);
}

static void *allocate_json(size_t size)
{
    return noted(malloc(size), &blocks);
}

static void close_archive(void *archive)
{
    __real_archive_read_free(archive);
}

void read_or_refuse(void (*reader)(const char *path), const char *path)
{
    json_set_alloc_funcs(allocate_json, __wrap_free);
    if (setjmp(refusal) == 0) {
        reader(path);
        if (blocks || archives)
            abort();
    }
    tdestroy(blocks, __real_free);
    tdestroy(archives, close_archive);
    blocks = archives = NULL;
}
