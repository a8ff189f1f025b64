#include "tools/cenn/jobs/checkpoint.h"

#include <errno.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/formats/error.h"
#include "tools/formats/input.h"
#include "tools/formats/output.h"

#define FORMAT "cenn-checkpoint"
#define SUFFIX ".checkpoint"

enum {
    VERSION = 1
};

/* The last line may have been cut short by a kill or a full disk. */
static void read_entries(Checkpoint *checkpoint, Input *input)
{
    for (const char *line; (line = input_line(input));) {
        json_t *entry = json_loads(line, 0, NULL);
        if (entry)
            document_append(checkpoint->found.root, entry);
        else if (input_line(input))
            fail("%s:%zu: damaged; remove the line or the file", input->path,
                 input->line_number - 1);
    }
}

static char *path_beside(const char *output)
{
    if (!output || output_is_stream(output))
        return NULL;
    const size_t size = strlen(output) + sizeof SUFFIX;
    char *path = allocate(size, 1);
    (void)snprintf(path, size, "%s" SUFFIX, output);
    return path;
}

json_t *checkpoint_settings(const char *output)
{
    char *path = path_beside(output);
    json_t *heading = path ? json_load_file(path, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    json_t *settings = json_incref(json_object_get(heading, "settings"));
    json_decref(heading);
    free(path);
    return settings;
}

/* PATH.1, or the next number that is free. */
static char *spare_name(const char *path)
{
    const size_t size = strlen(path) + sizeof ".4294967295";
    char *name = allocate(size, 1);
    for (unsigned number = 1; number == 1 || access(name, F_OK) == 0; number++)
        (void)snprintf(name, size, "%s.%u", path, number);
    return name;
}

static void read_checkpoint(Checkpoint *checkpoint, bool resume)
{
    Input input;
    input_open(&input, checkpoint->path, or_exit);
    const char *line = input_line(&input);
    const Document heading = {checkpoint->path, line ? json_loads(line, 0, NULL) : NULL, or_exit};
    document_check(&heading, FORMAT, VERSION);
    const char *differs = document_difference(json_object_get(heading.root, "settings"),
                                              json_object_get(checkpoint->heading, "settings"));
    if (differs && resume)
        fail("%s: cannot resume, as \"%s\" differs", checkpoint->path, differs);
    if (differs) {
        checkpoint->aside = spare_name(checkpoint->path);
        warn("%s is of a run whose \"%s\" differs, and will be set aside as %s", checkpoint->path,
             differs, checkpoint->aside);
    } else {
        read_entries(checkpoint, &input);
    }
    json_decref(heading.root);
    input_close(&input);
}

Checkpoint checkpoint_open(const char *output, const json_t *settings, bool resume)
{
    Checkpoint checkpoint = {.found = {.root = allocated(json_array()), or_exit}};
    checkpoint.found.path = checkpoint.path = path_beside(output);
    if (!checkpoint.path)
        return checkpoint;
    checkpoint.heading = allocated(
        json_pack("{s:s, s:i, s:O}", "format", FORMAT, "version", VERSION, "settings", settings));
    if (access(checkpoint.path, F_OK) == 0)
        read_checkpoint(&checkpoint, resume);
    return checkpoint;
}

static bool put_line(FILE *file, const json_t *value, int digits)
{
    return json_dumpf(value, file, JSON_COMPACT | JSON_REAL_PRECISION(digits)) == 0 &&
           fputc('\n', file) != EOF;
}

/* Afresh, so that no torn line stays in the middle. */
static void start_file(Checkpoint *checkpoint, const json_t *entry)
{
    Buffer buffer;
    buffer_open(&buffer, or_exit);
    bool whole = put_line(buffer.file, checkpoint->heading, DBL_DECIMAL_DIG);
    for (size_t e = 0; e < json_array_size(checkpoint->found.root); e++)
        whole &= put_line(buffer.file, json_array_get(checkpoint->found.root, e), FLT_DECIMAL_DIG);
    if (!whole || !put_line(buffer.file, entry, FLT_DECIMAL_DIG))
        allocated(NULL);
    if (checkpoint->aside && rename(checkpoint->path, checkpoint->aside) != 0)
        fail_to("set aside", checkpoint->path, errno);
    buffer_write(&buffer, checkpoint->path, or_exit);
    checkpoint->file = fopen(checkpoint->path, "a");
}

void checkpoint_add(Checkpoint *checkpoint, json_t *entry)
{
    allocated(entry);
    const bool first = checkpoint->path && !checkpoint->file;
    if (first)
        start_file(checkpoint, entry);
    if (checkpoint->path &&
        (!checkpoint->file || (!first && !put_line(checkpoint->file, entry, FLT_DECIMAL_DIG)) ||
         fflush(checkpoint->file) != 0))
        fail("%s: cannot write: %s", checkpoint->path, strerror(errno));
    json_decref(entry);
}

void checkpoint_remove(Checkpoint *checkpoint)
{
    if (checkpoint->file)
        (void)fclose(checkpoint->file);
    if (checkpoint->file || json_array_size(checkpoint->found.root))
        unlink(checkpoint->path);
    free(checkpoint->path);
    free(checkpoint->aside);
    json_decref(checkpoint->heading);
    json_decref(checkpoint->found.root);
}
