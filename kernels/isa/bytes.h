/*
 * Primitives for kernels/fixed/. A build sets CELL_BYTES to the size of a vector, and HAVE_DOT if
 * it may use VNNI or sdot. A vector is seen as 32-bit lanes, each of which holds a sum, four bytes
 * or two halves.
 *
 * BLOCK_ROWS                      the rows of four sums that the registers hold
 * SIGNED_CELLS                    whether the multiplications take cells as signed; weights always
 * are add_quads(sum, cells, weights)  adds a lane's four products of bytes to its sum; needs
 * HAVE_DOT add_pairs(sum, cells, weights)  adds a lane's two products of halves, each a widened
 * byte add_half_pairs(halves, ...)     adds two products of bytes to each half, which must not
 * overflow; needs HAVE_HALF_PAIRS narrow(sums, shift, is_signed)  byte 4t + p is lane t of sums[p],
 * shifted right and clipped copy_few(to, from, count, flip) copies less than a vector of bytes,
 * each XORed with `flip` store_few(to, vector, count)    stores less than a vector
 */
#ifndef CENN_KERNELS_ISA_BYTES_H
#define CENN_KERNELS_ISA_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "kernels/isa/inline.h"

#define VECTOR_BYTES CELL_BYTES
#ifndef HAVE_DOT
#define HAVE_DOT 0
#endif

typedef uint32_t Lanes __attribute__((vector_size(VECTOR_BYTES)));

INLINE Lanes splat(uint32_t lane)
{
    return (Lanes){0} + lane;
}

INLINE Lanes load(const uint8_t *bytes)
{
    Lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

INLINE void store(uint8_t *bytes, Lanes lanes)
{
    memcpy(bytes, &lanes, sizeof lanes);
}

#if VECTOR_BYTES == 16
#include "kernels/isa/bytes_neon.h"
#else
#include "kernels/isa/bytes_x86.h"
#endif

#if VECTOR_BYTES < 64 /* AVX-512 has masks for these */

/* Two pieces of `size` bytes, one from each end, cover any count from `size` to twice that. */
INLINE void copy_ends(uint8_t *to, const uint8_t *from, ptrdiff_t count, uint8_t flip,
                      ptrdiff_t size)
{
    for (int end = 0; end < 2; end++) {
        uint64_t piece = 0;
        memcpy(&piece, from + end * (count - size), (size_t)size);
        piece ^= flip * UINT64_C(0x0101010101010101);
        memcpy(to + end * (count - size), &piece, (size_t)size);
    }
}

INLINE void copy_few(uint8_t *to, const uint8_t *from, ptrdiff_t count, uint8_t flip)
{
    if (VECTOR_BYTES > 16 && count > 16) {
        copy_ends(to, from, 16, flip, 8);
        copy_ends(to + count - 16, from + count - 16, 16, flip, 8);
    } else if (count >= 8) {
        copy_ends(to, from, count, flip, 8);
    } else if (count >= 4) {
        copy_ends(to, from, count, flip, 4);
    } else if (count >= 2) {
        copy_ends(to, from, count, flip, 2);
    } else {
        *to = *from ^ flip;
    }
}

INLINE void store_few(uint8_t *to, Lanes lanes, ptrdiff_t count)
{
    uint8_t bytes[VECTOR_BYTES];
    store(bytes, lanes);
    copy_few(to, bytes, count, 0);
}

#endif

#endif
