/*
 * Primitives for kernels/fixed/. A build sets VECTOR_BYTES to the size of a vector, and HAVE_DOT if
 * it may use VNNI or sdot. Each 32-bit lane of a vector holds a sum, four bytes or two halves.
 *
 * BLOCK_ROWS                      the rows of four sums that the registers hold
 * MAX_DEPTH                       the rows of weights that they hold beside those
 * SIGNED_CELLS                    whether cells are multiplied as signed; weights always are
 * add_quads(sum, cells, weights)  adds a lane's four products of bytes to its sum; needs HAVE_DOT
 * add_pairs(sum, cells, weights)  adds a lane's two products of halves, each a widened byte
 * add_half_pairs(halves, ...)     adds two products of bytes to each half, which must not
 *                                 overflow; needs HAVE_HALF_PAIRS
 * narrow(sums, shift, is_signed)  byte 4t + p is lane t of sums[p], shifted right and clipped
 * store_few(to, vector, count)    stores less than a vector
 */
#ifndef CENN_KERNELS_ISA_BYTES_H
#define CENN_KERNELS_ISA_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "kernels/isa/inline.h"

#ifndef HAVE_DOT
#define HAVE_DOT 0
#endif

#define EACH_BYTE UINT64_C(0x0101010101010101)

typedef uint32_t ByteVec __attribute__((vector_size(VECTOR_BYTES)));

INLINE ByteVec splat(uint32_t lane)
{
    return (ByteVec){0} + lane;
}

INLINE ByteVec load(const uint8_t *bytes)
{
    ByteVec lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

INLINE void store(uint8_t *bytes, ByteVec lanes)
{
    memcpy(bytes, &lanes, sizeof lanes);
}

#if VECTOR_BYTES == 16
#include "kernels/isa/bytes_neon.h"
#else
#include "kernels/isa/bytes_x86.h"
#endif

/* Copies up to 8 bytes, or 16, or a vector, each XORed with `flip`. */
INLINE void copy_piece(uint8_t *to, const uint8_t *from, ptrdiff_t size, uint8_t flip)
{
    typedef uint8_t Sixteen __attribute__((vector_size(16)));
    if (size == VECTOR_BYTES) {
        store(to, load(from) ^ (uint32_t)(flip * EACH_BYTE));
    } else if (size == 16) {
        Sixteen piece;
        memcpy(&piece, from, sizeof piece);
        piece ^= flip;
        memcpy(to, &piece, sizeof piece);
    } else {
        uint64_t piece = 0;
        memcpy(&piece, from, (size_t)size);
        piece ^= flip * EACH_BYTE;
        memcpy(to, &piece, (size_t)size);
    }
}

#if VECTOR_BYTES < 64 /* AVX-512 has masks for this */

INLINE void store_few(uint8_t *to, ByteVec lanes, ptrdiff_t count)
{
    uint8_t bytes[VECTOR_BYTES];
    store(bytes, lanes);
    UNROLL
    for (ptrdiff_t size = VECTOR_BYTES / 2; size > 0; size /= 2)
        if (count >= size) {
            copy_piece(to, bytes, size, 0);
            copy_piece(to + count - size, bytes + count - size, size, 0);
            return;
        }
}

#endif

#endif
