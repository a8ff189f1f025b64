/* A file's bytes a block at a time, unpacked if it is compressed, with its checksums checked. */
#ifndef CENN_TOOLS_FORMATS_UNPACK_H
#define CENN_TOOLS_FORMATS_UNPACK_H

#include <stddef.h>

typedef struct Unpacker Unpacker;

/* Sets *unpacker before anything else can fail. `path` is for messages. */
void unpacker_open(Unpacker **unpacker, int descriptor, const char *path);

/* Returns the size of the next block, or 0 at the end. It waits for no more than a pipe holds. */
size_t unpacker_next(Unpacker *unpacker, const char **block);

/* Accepts NULL, and one whose opening failed. */
void unpacker_close(Unpacker *unpacker);

#endif
