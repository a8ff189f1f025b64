/* A file's bytes a block at a time, unpacked if it is compressed, with its checksums checked. */
#ifndef CENN_TOOLS_FORMATS_UNPACK_H
#define CENN_TOOLS_FORMATS_UNPACK_H

#include "tools/formats/messages.h"

typedef struct Unpacker Unpacker;

/* `path` is for messages. */
Unpacker *unpacker_open(int descriptor, const char *path, Messages *messages);

/*
 * Returns the size of the next block, or 0 at the end or on a failure. On a pipe it returns what
 * has arrived, and does not wait for a full block.
 */
size_t unpacker_next(Unpacker *unpacker, const char **block);

/* Accepts NULL. */
void unpacker_close(Unpacker *unpacker);

#endif
