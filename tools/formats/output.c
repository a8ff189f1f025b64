#include "tools/formats/output.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/formats/error.h"

/* A new file beside the one that it is to replace. */
typedef struct {
    char *target, *name;
    FILE *file;
    sigset_t signals;
} Draft;

static _Noreturn void fail_to_write(const char *path, int error)
{
    fail("%s: cannot write: %s", path, strerror(error));
}

bool output_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static mode_t mode_for(const char *path)
{
    struct stat status;
    if (!*path)
        fail_usage("a file name is empty");
    if (stat(path, &status) != 0) {
        const mode_t mask = umask(0);
        umask(mask);
        return 0666 & ~mask;
    }
    if (S_ISDIR(status.st_mode))
        fail_to_write(path, EISDIR);
    if (access(path, W_OK) != 0)
        fail_to_write(path, errno);
    return status.st_mode & 0777;
}

/* Signals wait until close_draft, so that Ctrl-C leaves no draft behind. */
static Draft open_draft(const char *path)
{
    const mode_t mode = mode_for(path);
    Draft draft = {.target = realpath(path, NULL)}; /* a link stays a link */
    if (!draft.target && errno != ENOMEM)
        draft.target = strdup(path);
    const size_t size = strlen(allocated(draft.target)) + sizeof ".XXXXXX";
    draft.name = allocate(size, 1);
    (void)snprintf(draft.name, size, "%s.XXXXXX", draft.target);

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &draft.signals);
    const int descriptor = mkstemp(draft.name);
    if (descriptor < 0)
        fail_to_write(path, errno);
    (void)fchmod(descriptor, mode); /* some file systems have no modes */
    draft.file = fdopen(descriptor, "wb");
    if (!draft.file)
        unlink(draft.name);
    allocated(draft.file);
    return draft;
}

/* Returns 0, or the error that kept the draft from replacing its target. */
static int close_draft(Draft *draft, bool keep)
{
    const bool kept = fclose(draft->file) == 0 && keep && rename(draft->name, draft->target) == 0;
    const int error = kept ? 0 : errno;
    if (!kept)
        unlink(draft->name);
    free(draft->name);
    free(draft->target);
    return error;
}

void output_check(const char *path)
{
    if (output_is_stream(path))
        return;
    Draft draft = open_draft(path);
    close_draft(&draft, false);
    sigprocmask(SIG_SETMASK, &draft.signals, NULL);
}

void output_check_apart(const char *path, const char *input)
{
    struct stat a, b;
    if (input && stat(path, &a) == 0 && stat(input, &b) == 0 && S_ISREG(a.st_mode) &&
        a.st_dev == b.st_dev && a.st_ino == b.st_ino)
        fail_usage("%s is an input, and the output would replace it", path);
}

static bool put(FILE *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size && fflush(file) == 0;
}

void output_check_model(const char *path, const char *const inputs[], size_t count)
{
    if (strcmp(path, "-") == 0)
        fail_usage("--output needs a file, as the results go to standard output");
    for (size_t i = 0; i < count; i++)
        output_check_apart(path, inputs[i]);
    output_check(path);
}

void output_write(const char *path, const void *bytes, size_t size)
{
    if (output_is_stream(path)) {
        FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "wb");
        if (!file || !put(file, bytes, size) || (file != stdout && fclose(file) != 0))
            fail_to_write(path, errno);
        return;
    }
    Draft draft = open_draft(path);
    const int error =
        close_draft(&draft, put(draft.file, bytes, size) && fsync(fileno(draft.file)) == 0);
    if (error)
        fail_to_write(path, error);
    sigprocmask(SIG_SETMASK, &draft.signals, NULL);
}

void buffer_open(Buffer *buffer)
{
    buffer->file = allocated(open_memstream(&buffer->bytes, &buffer->size));
}

void buffer_write(Buffer *buffer, const char *path)
{
    if (ferror(buffer->file) || fclose(buffer->file) != 0)
        allocated(NULL);
    output_write(path, allocated(buffer->bytes), buffer->size); /* fclose may lose them quietly */
    free(buffer->bytes);
}
