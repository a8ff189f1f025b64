/* A cursor visits the vectors of a packed plane row by row, and skips the gaps between rows. */
#ifndef CENN_KERNELS_PACKED_CURSOR_H
#define CENN_KERNELS_PACKED_CURSOR_H

#include "kernels/isa/vec.h"

/* Offsets count numbers, not vectors. */
typedef struct {
    ptrdiff_t offset, row_end, stride, gap, last;
} Cursor;

INLINE Cursor first_vector(Shape shape)
{
    const ptrdiff_t stride = shape.stride * LANES, width = shape.cols * LANES;
    return (Cursor){0, width, stride, stride - width, (shape.rows - 1) * stride + width - LANES};
}

INLINE Cursor first_vector_from(Shape shape, ptrdiff_t row)
{
    Cursor cursor = first_vector(shape);
    cursor.offset += row * cursor.stride;
    cursor.row_end += row * cursor.stride;
    return cursor;
}

INLINE bool has_vectors(const Cursor *cursor)
{
    return cursor->offset <= cursor->last;
}

INLINE ptrdiff_t next_vector(Cursor *cursor)
{
    const ptrdiff_t offset = cursor->offset;
    cursor->offset += LANES;
    if (cursor->offset == cursor->row_end) {
        cursor->offset += cursor->gap;
        cursor->row_end += cursor->stride;
    }
    return offset;
}

/*
 * Gives the offsets of the next `count` vectors. They may continue into the next row, so that
 * narrow planes too fill their blocks. At the end of the plane, its last vector is repeated.
 */
INLINE void next_block(Cursor *cursor, int count, ptrdiff_t offsets[])
{
    if (cursor->offset + count * LANES < cursor->row_end) {
        UNROLL
        for (int c = 0; c < count; c++)
            offsets[c] = cursor->offset + c * LANES;
        cursor->offset += count * LANES;
        return;
    }
    UNROLL
    for (int c = 0; c < count; c++)
        offsets[c] = min_index(next_vector(cursor), cursor->last);
}

#endif
