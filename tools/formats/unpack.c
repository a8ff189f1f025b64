/* libarchive does the work, except for gzip: it ignores that checksum, and zlib does not. */
#include "tools/formats/unpack.h"

#include <archive.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BLOCK_BYTES = 1 << 16,
    GZIP_WINDOW = 16 + MAX_WBITS,
    /* Data sets unpack to some ten times their size, and a bomb should not take minutes to show. */
    MAX_RATIO = 300,
    ANY_RATIO_BYTES = 4 << 20
};

struct Unpacker {
    const char *path;
    Messages *messages;
    int descriptor, error;
    const char *fault; /* in the gzip data */
    struct archive *archive;
    z_stream zlib; /* its input fields describe `stored`, whatever the format */
    bool is_gzip;
    size_t stored_bytes, supplied_bytes, unpacked_bytes;
    unsigned char stored[BLOCK_BYTES], inflated[BLOCK_BYTES];
};

static bool refill(Unpacker *u)
{
    if (u->zlib.avail_in)
        return true;
    ssize_t size;
    do
        size = read(u->descriptor, u->stored, sizeof u->stored);
    while (size < 0 && errno == EINTR);
    if (size < 0)
        u->error = errno;
    u->zlib.next_in = u->stored;
    u->zlib.avail_in = size > 0 ? (uInt)size : 0;
    return size > 0;
}

/* A file may hold several members, and zeros after them. */
static size_t inflate_some(Unpacker *u)
{
    z_stream *z = &u->zlib;
    z->next_out = u->inflated;
    z->avail_out = sizeof u->inflated;
    while (z->next_out == u->inflated && !u->fault) {
        const bool has_input = refill(u), between_members = z->total_in == 0;
        if (between_members && !has_input)
            break;
        const uInt before = z->avail_in;
        if (between_members && *z->next_in == 0) {
            z->next_in++, z->avail_in--;
            continue;
        }
        const int status = inflate(z, Z_NO_FLUSH);
        u->stored_bytes += before - z->avail_in;
        if (status == Z_STREAM_END)
            inflateReset(z);
        else if (status == Z_MEM_ERROR)
            u->error = ENOMEM;
        if (status != Z_OK && status != Z_STREAM_END)
            u->fault = z->msg ? z->msg : "it ends too soon";
    }
    return (size_t)(z->next_out - u->inflated);
}

static la_ssize_t supply(struct archive *archive, void *context, const void **block)
{
    Unpacker *u = context;
    (void)archive;
    const size_t size = u->is_gzip ? inflate_some(u) : refill(u) ? u->zlib.avail_in : 0;
    *block = u->is_gzip ? u->inflated : u->stored;
    if (!u->is_gzip)
        u->zlib.avail_in = 0;
    u->supplied_bytes += size;
    return u->error || u->fault ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static bool check(const Unpacker *u, int status)
{
    if (u->error)
        return refuse_to(u->messages, "read", u->path, u->error);
    if ((status == ARCHIVE_OK || status == ARCHIVE_EOF) && !u->fault)
        return true;
    const char *reason = u->fault ? u->fault : archive_error_string(u->archive);
    return refuse(u->messages, "%s: cannot read: damaged or cut short%s%s", u->path,
                  reason ? ": " : "", reason ? reason : "");
}

static bool start(Unpacker *u)
{
    u->is_gzip =
        refill(u) && u->stored[0] == 0x1f && (u->zlib.avail_in == 1 || u->stored[1] == 0x8b);
    if ((u->is_gzip && inflateInit2(&u->zlib, GZIP_WINDOW) != Z_OK) ||
        !(u->archive = archive_read_new()))
        return succeeded(u->messages, CENN_ERROR_MEMORY);
    archive_read_support_filter_gzip(u->archive); /* for a download that was packed twice */
    archive_read_support_filter_bzip2(u->archive);
    archive_read_support_filter_xz(u->archive);
    archive_read_support_filter_zstd(u->archive);
    archive_read_support_filter_compress(u->archive);
    archive_read_support_format_raw(u->archive);
    archive_read_support_format_empty(u->archive);
    if (!check(u, archive_read_open(u->archive, u, NULL, supply, NULL)))
        return false;
    struct archive_entry *entry;
    const int status = archive_read_next_header(u->archive, &entry);
    return check(u, status) &&
           (status != ARCHIVE_EOF || refuse(u->messages, "%s: the file is empty", u->path));
}

Unpacker *unpacker_open(int descriptor, const char *path, Messages *messages)
{
    Unpacker *u = obtain(messages, 1, sizeof *u);
    if (!u)
        return NULL;
    u->path = path;
    u->messages = messages;
    u->descriptor = descriptor;
    if (start(u))
        return u;
    unpacker_close(u);
    return NULL;
}

size_t unpacker_next(Unpacker *u, const char **block)
{
    const void *bytes = NULL;
    size_t size = 0;
    la_int64_t offset;
    const int status = archive_read_data_block(u->archive, &bytes, &size, &offset);
    const size_t used = (size_t)archive_filter_bytes(u->archive, -1);
    if (status == ARCHIVE_EOF && used < u->supplied_bytes) /* a later member's start is damaged */
        u->fault = "there is more after the packed data";
    check(u, status);
    u->unpacked_bytes += size;
    if (u->unpacked_bytes > ANY_RATIO_BYTES &&
        u->unpacked_bytes / MAX_RATIO > (u->is_gzip ? u->stored_bytes : used))
        refuse(
            u->messages,
            "%s: unpacks to more than the limit of %d times its size; if that is right, unpack it "
            "first",
            u->path, MAX_RATIO);
    *block = bytes;
    return has_failed(u->messages) ? 0 : size;
}

void unpacker_close(Unpacker *u)
{
    if (!u)
        return;
    archive_read_free(u->archive);
    inflateEnd(&u->zlib);
    free(u);
}
