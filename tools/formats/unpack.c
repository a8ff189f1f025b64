/*
 * A file may have been packed several times, so each unpacker reads from the one beneath it, and
 * the lowest reads the file. libarchive serves all formats but two: it ignores gzip's checksum,
 * which zlib checks, and it refuses zstd's long windows.
 */
#include "tools/formats/unpack.h"

#include <archive.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    BLOCK_BYTES = 1 << 16,
    SIGNATURE_BYTES = 14, /* enough for any format's, and no more than a small picture in a pipe */
    MAX_PACKINGS = 8,
    GZIP_WINDOW = 16 + MAX_WBITS,
    /* Data sets unpack to some ten times their size, and a bomb should not take minutes to show. */
    MAX_RATIO = 300,
    ANY_RATIO_BYTES = 4 << 20
};

/* Fills `bytes`, and returns their number, which is 0 only at the end or on a failure. */
typedef size_t Producer(Unpacker *u, unsigned char *bytes, size_t room);

struct Unpacker {
    const char *path;
    Messages *messages;
    Producer *produce;
    Unpacker *source;
    int descriptor;
    z_stream zlib;
    ZSTD_DCtx *zstd;
    bool in_frame; /* of zstd */
    struct archive *archive;
    size_t taken, filled; /* of the block */
    size_t total;         /* of all bytes that were taken */
    unsigned char block[BLOCK_BYTES];
};

/* Returns the count of bytes that are ready to be taken. */
static size_t refill(Unpacker *u)
{
    if (u->taken == u->filled && !has_failed(u->messages)) {
        u->taken = 0;
        u->filled = u->produce(u, u->block, BLOCK_BYTES);
    }
    return u->filled - u->taken;
}

static const void *take(Unpacker *u, size_t count)
{
    u->taken += count;
    u->total += count;
    return u->block + u->taken - count;
}

static size_t damaged(const Unpacker *u, const char *reason)
{
    refuse(u->messages, "%s: cannot read: damaged or cut short: %s", u->path,
           reason ? reason : "it ends too soon");
    return 0;
}

static size_t read_file(Unpacker *u, unsigned char *bytes, size_t room)
{
    ssize_t size;
    do
        size = read(u->descriptor, bytes, room);
    while (size < 0 && errno == EINTR);
    if (size < 0)
        refuse_to(u->messages, "read", u->path, errno);
    return size < 0 ? 0 : (size_t)size;
}

/* A file may hold several members, and zeros after them. */
static size_t read_gzip(Unpacker *u, unsigned char *bytes, size_t room)
{
    z_stream *z = &u->zlib;
    z->next_out = bytes;
    z->avail_out = (uInt)room;
    while (z->avail_out == room) {
        const size_t ready = refill(u->source);
        const bool between_members = z->total_in == 0;
        z->next_in = u->source->block + u->source->taken;
        z->avail_in = (uInt)ready;
        if (between_members && !ready)
            break;
        if (between_members && *z->next_in == 0) {
            take(u->source, 1);
            continue;
        }
        const int status = inflate(z, Z_NO_FLUSH);
        take(u->source, ready - z->avail_in);
        if (status == Z_MEM_ERROR)
            succeeded(u->messages, CENN_ERROR_MEMORY);
        if (status == Z_STREAM_END)
            inflateReset(z);
        else if (status != Z_OK)
            return damaged(u, z->msg);
    }
    return room - z->avail_out;
}

/* zstd leaves a frame's last byte untaken until it has given out all of the frame. */
static size_t read_zstd(Unpacker *u, unsigned char *bytes, size_t room)
{
    ZSTD_outBuffer out = {NULL, room, 0};
    out.dst = bytes;
    for (size_t ready; out.pos == 0 && ((ready = refill(u->source)) || u->in_frame);) {
        ZSTD_inBuffer in = {u->source->block + u->source->taken, ready, 0};
        const size_t status = ZSTD_decompressStream(u->zstd, &out, &in);
        take(u->source, in.pos);
        u->in_frame = status != 0;
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
            succeeded(u->messages, CENN_ERROR_MEMORY);
        if (ZSTD_isError(status) || (!ready && !out.pos))
            return damaged(u, ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL);
    }
    return out.pos;
}

static la_ssize_t supply(struct archive *archive, void *context, const void **block)
{
    Unpacker *source = context;
    (void)archive;
    const size_t size = refill(source);
    *block = take(source, size);
    return has_failed(source->messages) ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static size_t read_archive(Unpacker *u, unsigned char *bytes, size_t room)
{
    const la_ssize_t size = archive_read_data(u->archive, bytes, room);
    if (size == 0 && (size_t)archive_filter_bytes(u->archive, -1) < u->source->total)
        return damaged(u, "there is more after the packed data");
    return size < 0 ? damaged(u, archive_error_string(u->archive)) : (size_t)size;
}

static bool open_archive(Unpacker *u)
{
    if (!(u->archive = obtained(u->messages, archive_read_new())))
        return false;
    archive_read_support_filter_bzip2(u->archive);
    archive_read_support_filter_xz(u->archive);
    archive_read_support_filter_compress(u->archive);
    archive_read_support_format_raw(u->archive);
    archive_read_support_format_empty(u->archive);
    struct archive_entry *entry;
    int status = archive_read_open(u->archive, u->source, NULL, supply, NULL);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(u->archive, &entry);
    if (status == ARCHIVE_EOF)
        return refuse(u->messages, "%s: the file is empty", u->path);
    if (status != ARCHIVE_OK || archive_filter_count(u->archive) == 1)
        return damaged(u, archive_error_string(u->archive));
    return true;
}

static bool start(Unpacker *u)
{
    if (u->produce == read_gzip)
        return inflateInit2(&u->zlib, GZIP_WINDOW) == Z_OK ||
               succeeded(u->messages, CENN_ERROR_MEMORY);
    if (u->produce == read_archive)
        return open_archive(u);
    if (u->produce == read_zstd && (u->zstd = obtained(u->messages, ZSTD_createDCtx())))
        ZSTD_DCtx_setParameter(u->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return !has_failed(u->messages);
}

/*
 * Chooses a decompressor by the signature of the bytes that `u` gives. NULL means they are plain.
 */
static Producer *next_producer(Unpacker *u)
{
    for (size_t more = 1; more && u->filled < SIGNATURE_BYTES; u->filled += more)
        more = u->produce(u, u->block + u->filled, BLOCK_BYTES - u->filled);
    const unsigned char *b = u->block; /* which starts as zeros */
    if (u->filled == 0)
        refuse(u->messages, "%s: the file is empty", u->path);
    if (memcmp(b, "\x1f\x8b", 2) == 0)
        return read_gzip;
    if (memcmp(b, "\x28\xb5\x2f\xfd", 4) == 0 ||
        (b[0] >> 4 == 5 && memcmp(b + 1, "*M\x18", 3) == 0))
        return read_zstd; /* the second is a frame to skip, with which pzstd starts */
    const bool is_bzip2 =
        memcmp(b, "BZh", 3) == 0 && (memcmp(b + 4, "1AY&", 4) == 0 || b[4] == 0x17);
    return is_bzip2 || memcmp(b, "\3757zXZ", 5) == 0 || memcmp(b, "\x1f\x9d", 2) == 0 ? read_archive
                                                                                      : NULL;
}

Unpacker *unpacker_open(int descriptor, const char *path, Messages *messages)
{
    Unpacker *top = NULL;
    Producer *produce = read_file;
    for (int packings = 0; produce && !has_failed(messages); packings++) {
        Unpacker *u = obtain(messages, 1, sizeof *u);
        if (!u)
            break;
        u->path = path;
        u->messages = messages;
        u->produce = produce;
        u->source = top;
        u->descriptor = descriptor;
        top = u;
        produce = start(u) ? next_producer(u) : NULL;
        if (produce && packings == MAX_PACKINGS)
            refuse(messages, "%s: packed more than the limit of %d times", path, MAX_PACKINGS);
    }
    if (!has_failed(messages))
        return top;
    unpacker_close(top);
    return NULL;
}

size_t unpacker_next(Unpacker *u, const char **block)
{
    const size_t size = refill(u);
    *block = take(u, size);
    const Unpacker *file = u;
    while (file->source)
        file = file->source;
    if (u->total > ANY_RATIO_BYTES && u->total / MAX_RATIO > file->total)
        refuse(
            u->messages,
            "%s: unpacks to more than the limit of %d times its size; if that is right, unpack it "
            "first",
            u->path, MAX_RATIO);
    return has_failed(u->messages) ? 0 : size;
}

void unpacker_close(Unpacker *u)
{
    for (Unpacker *source; u; u = source) {
        source = u->source;
        archive_read_free(u->archive);
        inflateEnd(&u->zlib);
        ZSTD_freeDCtx(u->zstd);
        free(u);
    }
}
