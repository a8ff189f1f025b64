#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for tdestroy */
#include "tests/fuzz/refusal.h"

#include <jansson.h>
#include <search.h>
#include <setjmp.h>
#include <stdlib.h>

#include "tests/support/wrapper.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"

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

static jmp_buf start;
static Input *open_input; /* no reader has two at once */

/* In place of the exit. */
static void jump_back(Status status, const char *line)
{
    (void)line;
    if (status == STATUS_OK)
        return;
    if (open_input)
        input_close(open_input);
    longjmp(start, 1);
}

/* Other libraries' memory is not noted, so the two calls that hold some run to their end. */
static void defer_exit(void)
{
    *or_exit = (Messages){0};
}

static void resume_exit(void)
{
    const Status status = or_exit->status;
    *or_exit = (Messages){.tell = jump_back};
    jump_back(status, "");
}

WRAPPER(void, input_open, (Input * input, const char *path, Messages *messages))
{
    defer_exit();
    __real_input_open(open_input = input, path, messages);
    resume_exit();
}

WRAPPER(void, input_close, (Input * input))
{
    open_input = NULL;
    __real_input_close(input);
}

WRAPPER(cenn_plane, image_next, (Input * input, cenn_type type, bool any_backdrop))
{
    defer_exit();
    const cenn_plane image = __real_image_next(input, type, any_backdrop);
    resume_exit();
    return image;
}

void read_or_refuse(void (*reader)(const char *path), const char *path)
{
    json_set_alloc_funcs(allocate_json, __wrap_free);
    *or_exit = (Messages){.tell = jump_back};
    if (setjmp(start) == 0) {
        reader(path);
        if (blocks)
            abort();
    }
    tdestroy(blocks, __real_free);
    blocks = NULL;
}
