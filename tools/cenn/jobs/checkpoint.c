#include "tools/cenn/jobs/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/formats/error.h"
#include "tools/formats/input.h"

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

/* Returns the first of PATH.1, PATH.2 and so on that does not exist. */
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

static void put_line(const Output *file, json_t *value, int digits)
{
    char *line = document_text(json_incref(value), digits, or_exit);
    output_append(file, line, strlen(line));
    free(line);
}

/* Rewrites the file, which drops any torn last line, and then reopens it for appending. */
static void start_file(Checkpoint *checkpoint, json_t *entry)
{
    Output *file = &checkpoint->file;
    output_open(file, checkpoint->path, or_exit);
    put_line(file, checkpoint->heading, DBL_DECIMAL_DIG);
    for (size_t e = 0; e < json_array_size(checkpoint->found.root); e++)
        put_line(file, json_array_get(checkpoint->found.root, e), FLT_DECIMAL_DIG);
    put_line(file, entry, FLT_DECIMAL_DIG);
    if (checkpoint->aside && rename(checkpoint->path, checkpoint->aside) != 0)
        fail_to("set aside", checkpoint->path, errno);
    output_close(file);
    file->is_stream = true;
    file->descriptor = open(checkpoint->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file->descriptor < 0)
        fail_to("write", checkpoint->path, errno);
}

void checkpoint_add(Checkpoint *checkpoint, json_t *entry)
{
    if (checkpoint->file.path)
        put_line(&checkpoint->file, entry, FLT_DECIMAL_DIG);
    else if (checkpoint->path)
        start_file(checkpoint, entry);
    json_decref(entry);
}

void checkpoint_remove(Checkpoint *checkpoint)
{
    if (checkpoint->file.path)
        output_close(&checkpoint->file);
    if (checkpoint->file.path || json_array_size(checkpoint->found.root))
        unlink(checkpoint->path);
    free(checkpoint->path);
    free(checkpoint->aside);
    json_decref(checkpoint->heading);
    json_decref(checkpoint->found.root);
}
