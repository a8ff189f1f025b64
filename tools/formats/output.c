#include "tools/formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/formats/error.h"

enum {
    MAX_LINKS = 40
};

/* Where a name leads: to a descriptor that is open already, or else to a name that is no link. */
typedef struct {
    int descriptor;
    char name[PATH_MAX];
} Target;

/* A new file beside the one that it is to replace. */
typedef struct {
    const char *path;
    Target target;
    char name[PATH_MAX + 64];
    int descriptor;
    sigset_t signals;
} Draft;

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

/* Not by realpath, which stops at a link to a new file, and goes on through /dev/stdout. */
static Target target_of(const char *path)
{
    Target target = {.descriptor = STDOUT_FILENO};
    if (strcmp(path, "-") == 0)
        return target;
    if (!*path)
        fail_usage("a file name is empty");
    char link[PATH_MAX];
    ssize_t length = snprintf(link, sizeof link, "%s", path);
    for (int hops = 0; length >= 0; hops++) {
        const size_t kept = *link == '/' ? 0 : (size_t)folder_length(target.name);
        if (hops > MAX_LINKS || kept + (size_t)length >= sizeof target.name)
            fail_to("write", path, hops > MAX_LINKS ? ELOOP : ENAMETOOLONG);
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

/* Signals wait until close_draft, so that Ctrl-C leaves no draft behind. */
static void open_draft(Draft *draft, const char *path)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && (S_ISDIR(old.st_mode) || access(path, W_OK) != 0))
        fail_to("write", path, S_ISDIR(old.st_mode) ? EISDIR : errno);
    *draft = (Draft){.path = path, .target = target_of(path), .descriptor = -1};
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
        fail_to("write", path, error);
    }
    if (exists)
        (void)fchmod(draft->descriptor, old.st_mode & 0777); /* some file systems have no modes */
}

/* Leaves the descriptor open. */
static void remove_draft(const Draft *draft)
{
    unlink(draft->name);
    pthread_sigmask(SIG_SETMASK, &draft->signals, NULL);
}

/* Replaces the target if all was written, and otherwise fails for the reason in errno. */
static void close_draft(const Draft *draft, bool written)
{
    int error = written && fsync(draft->descriptor) == 0 ? 0 : errno;
    if ((close(draft->descriptor) != 0 ||
         (!error && rename(draft->name, draft->target.name) != 0)) &&
        !error)
        error = errno;
    if (error) {
        remove_draft(draft);
        fail_to("write", draft->path, error);
    }
    pthread_sigmask(SIG_SETMASK, &draft->signals, NULL);
}

void output_check(const char *path)
{
    if (output_is_stream(path))
        return;
    Draft draft;
    open_draft(&draft, path);
    remove_draft(&draft);
    close(draft.descriptor);
}

void output_check_apart(const char *path, const char *input)
{
    struct stat a, b;
    if (input && stat(path, &a) == 0 && stat(input, &b) == 0 && S_ISREG(a.st_mode) &&
        a.st_dev == b.st_dev && a.st_ino == b.st_ino)
        fail_usage("%s is an input, and the output would replace it", path);
}

void output_check_model(const char *path, const char *const inputs[], size_t count)
{
    if (strcmp(path, "-") == 0)
        fail_usage("--output needs a file, as the results go to standard output");
    for (size_t i = 0; i < count; i++)
        output_check_apart(path, inputs[i]);
    output_check(path);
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

static void release(void *output)
{
    close(((Output *)output)->descriptor);
}

void output_open(Output *output, const char *path)
{
    *output = (Output){.path = path, .is_stream = output_is_stream(path)};
    if (output->is_stream) {
        const int descriptor = target_of(path).descriptor;
        (void)fflush(stdout);
        output->descriptor = descriptor < 0 ? open(path, O_WRONLY | O_CLOEXEC) : dup(descriptor);
        if (output->descriptor < 0)
            fail_to("write", path, errno);
    } else { /* a draft without a name vanishes, however the program ends */
        Draft draft;
        open_draft(&draft, path);
        remove_draft(&draft);
        output->descriptor = draft.descriptor;
    }
    guard(output, release);
}

void output_append(const Output *output, const void *bytes, size_t size)
{
    if (!put(output->descriptor, bytes, size))
        fail_to("write", output->path, errno);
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

void output_close(Output *output)
{
    if (!output->is_stream) {
        Draft draft;
        open_draft(&draft, output->path);
        close_draft(&draft, copy(output->descriptor, draft.descriptor));
    }
    unguard(output);
    close(output->descriptor);
}

void output_write(const char *path, const void *bytes, size_t size)
{
    if (output_is_stream(path)) {
        Output output;
        output_open(&output, path);
        output_append(&output, bytes, size);
        output_close(&output);
    } else {
        Draft draft;
        open_draft(&draft, path);
        close_draft(&draft, put(draft.descriptor, bytes, size));
    }
}

void buffer_open(Buffer *buffer)
{
    buffer->file = allocated(open_memstream(&buffer->bytes, &buffer->size));
}

void buffer_write(Buffer *buffer, const char *path)
{
    if (ferror(buffer->file) || fclose(buffer->file) != 0)
        allocated(NULL);
    guard(allocated(buffer->bytes), free); /* fclose may lose them quietly */
    output_write(path, buffer->bytes, buffer->size);
    unguard(buffer->bytes);
    free(buffer->bytes);
}
