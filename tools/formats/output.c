#include "tools/formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

/* What a path resolves to: a descriptor that is already open, or a name that is not a link. */
typedef struct {
    int descriptor;
    int error; /* an errno value, if it leads nowhere */
    char name[PATH_MAX];
} Target;

/* A new file beside the one that it is to replace. */
typedef struct {
    const char *path;
    Messages *messages;
    Target target;
    char name[PATH_MAX + 64];
    int descriptor;
    sigset_t signals;
} DraftFile;

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static int descriptor_named(const char *name)
{
    const char *number = name + folder_length(name);
    const bool listed =
        strncmp(name, "/dev/fd/", 8) == 0 || strncmp(name, "/proc/self/fd/", 14) == 0;
    return listed && *number && !number[strspn(number, "0123456789")]
               ? (int)strtol(number, NULL, 10)
               : -1;
}

/*
 * Follows links by hand. realpath fails on a link to a new file, and would resolve /dev/stdout too
 * far.
 */
static Target target_of(const char *path)
{
    Target target = {.descriptor = STDOUT_FILENO};
    if (strcmp(path, "-") == 0)
        return target;
    char link[PATH_MAX];
    ssize_t length = snprintf(link, sizeof link, "%s", path);
    for (int hops = 0; length >= 0; hops++) {
        const size_t kept = *link == '/' ? 0 : (size_t)folder_length(target.name);
        if (hops > MAX_LINKS || kept + (size_t)length >= sizeof target.name)
            return (Target){-1, .error = hops > MAX_LINKS ? ELOOP : ENAMETOOLONG};
        memcpy(target.name + kept, link, (size_t)length);
        target.name[kept + (size_t)length] = '\0';
        target.descriptor = descriptor_named(target.name);
        length = target.descriptor < 0 ? readlink(target.name, link, sizeof link) : -1;
    }
    return target;
}

bool output_is_standard(const char *path)
{
    return target_of(path).descriptor == STDOUT_FILENO;
}

bool output_is_stream(const char *path)
{
    struct stat status;
    return target_of(path).descriptor >= 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* Signals are blocked until close_draft, so that Ctrl-C leaves no draft behind. */
static bool open_draft(DraftFile *draft, const char *path, Messages *messages)
{
    *draft = (DraftFile){path, messages, target_of(path), .descriptor = -1};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!*path)
        return refuse_usage(messages, "a file name is empty");
    if (draft->target.error)
        return refuse_to(messages, "write", path, draft->target.error);
    if (exists && (S_ISDIR(old.st_mode) || access(path, W_OK) != 0))
        return refuse_to(messages, "write", path, S_ISDIR(old.st_mode) ? EISDIR : errno);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &draft->signals);
    const char *target = draft->target.name;
    int error = EEXIST;
    for (unsigned number = 0; draft->descriptor < 0 && error == EEXIST; number++) {
        (void)snprintf(draft->name, sizeof draft->name, "%.*s.cenn-%ld-%u", folder_length(target),
                       target, (long)getpid(), number);
        draft->descriptor =
            open(draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
        error = errno;
    }
    if (draft->descriptor < 0) {
        pthread_sigmask(SIG_SETMASK, &draft->signals, NULL);
        return refuse_to(messages, "write", path, error);
    }
    if (exists)
        (void)fchmod(draft->descriptor, old.st_mode & 0777); /* some file systems have no modes */
    return true;
}

/*
 * Opens an unlinked draft, which vanishes however the program ends. Returns its descriptor, or −1.
 */
static int open_scratch(const char *path, Messages *messages)
{
    DraftFile draft;
    if (!open_draft(&draft, path, messages))
        return -1;
    unlink(draft.name);
    pthread_sigmask(SIG_SETMASK, &draft.signals, NULL);
    return draft.descriptor;
}

/* Replaces the target if all was written, and otherwise fails for the reason in errno. */
static bool close_draft(const DraftFile *draft, bool written)
{
    int error = written && fsync(draft->descriptor) == 0 ? 0 : errno;
    if ((close(draft->descriptor) != 0 ||
         (!error && rename(draft->name, draft->target.name) != 0)) &&
        !error)
        error = errno;
    if (error)
        unlink(draft->name);
    pthread_sigmask(SIG_SETMASK, &draft->signals, NULL);
    return !error || refuse_to(draft->messages, "write", draft->path, error);
}

bool output_check(const char *path, Messages *messages)
{
    if (output_is_stream(path))
        return true;
    const int descriptor = open_scratch(path, messages);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool output_check_apart(const char *path, const char *input, Messages *messages)
{
    struct stat a, b;
    if (input && stat(path, &a) == 0 && stat(input, &b) == 0 && S_ISREG(a.st_mode) &&
        a.st_dev == b.st_dev && a.st_ino == b.st_ino)
        return refuse_usage(messages, "%s is an input, and the output would replace it", path);
    return true;
}

bool output_check_model(const char *path, const char *const inputs[], size_t count,
                        Messages *messages)
{
    if (strcmp(path, "-") == 0)
        return refuse_usage(messages,
                            "--output needs a file, as the results go to standard output");
    for (size_t i = 0; i < count; i++)
        if (!output_check_apart(path, inputs[i], messages))
            return false;
    return output_check(path, messages);
}

static bool put(int descriptor, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t part = write(descriptor, bytes + done, size - done);
        if (part < 0 && errno != EINTR)
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}

bool output_open(Output *output, const char *path, Messages *messages)
{
    *output = (Output){path, messages, .is_stream = output_is_stream(path)};
    if (!output->is_stream)
        return (output->descriptor = open_scratch(path, messages)) >= 0;
    const int descriptor = target_of(path).descriptor;
    (void)fflush(stdout);
    output->descriptor = descriptor < 0 ? open(path, O_WRONLY | O_CLOEXEC) : dup(descriptor);
    return output->descriptor >= 0 || refuse_to(messages, "write", path, errno);
}

bool output_append(const Output *output, const void *bytes, size_t size)
{
    return put(output->descriptor, bytes, size) ||
           refuse_to(output->messages, "write", output->path, errno);
}

static bool copy(int from, int to)
{
    char block[1 << 14];
    ssize_t size;
    for (off_t at = 0; (size = pread(from, block, sizeof block, at)) > 0; at += size)
        if (!put(to, block, (size_t)size))
            return false;
    return size == 0;
}

bool output_close(const Output *output)
{
    DraftFile draft;
    if (!output->is_stream && !has_failed(output->messages) &&
        open_draft(&draft, output->path, output->messages))
        close_draft(&draft, copy(output->descriptor, draft.descriptor));
    close(output->descriptor);
    return !has_failed(output->messages);
}

bool output_write(const char *path, const void *bytes, size_t size, Messages *messages)
{
    DraftFile draft;
    Output output;
    if (!output_is_stream(path))
        return open_draft(&draft, path, messages) &&
               close_draft(&draft, put(draft.descriptor, bytes, size));
    if (!output_open(&output, path, messages))
        return false;
    output_append(&output, bytes, size);
    return output_close(&output);
}
