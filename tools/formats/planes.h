/* Making planes, and reaching their cells whatever their type. */
#ifndef CENN_TOOLS_FORMATS_PLANES_H
#define CENN_TOOLS_FORMATS_PLANES_H

#include <cenn/plane.h>
#include <string.h>

#include "tools/formats/messages.h"

static inline size_t bytes_per_cell(cenn_type type)
{
    return type == CENN_F32 ? sizeof(float) : sizeof(double);
}

/* Makes a contiguous plane of zeros. The caller frees `data`, which is NULL after a failure. */
static inline cenn_plane plane_create(size_t rows, size_t cols, cenn_type type, Messages *messages)
{
    return (cenn_plane){obtain(messages, rows * cols, bytes_per_cell(type)), type, rows, cols,
                        (ptrdiff_t)cols};
}

static inline double get_cell(const cenn_plane *plane, size_t i, size_t j)
{
    const ptrdiff_t at = (ptrdiff_t)i * plane->stride + (ptrdiff_t)j;
    return plane->type == CENN_F32 ? ((float *)plane->data)[at] : ((double *)plane->data)[at];
}

static inline void set_cell(const cenn_plane *plane, size_t i, size_t j, double value)
{
    const ptrdiff_t at = (ptrdiff_t)i * plane->stride + (ptrdiff_t)j;
    if (plane->type == CENN_F32)
        ((float *)plane->data)[at] = (float)value;
    else
        ((double *)plane->data)[at] = value;
}

/* A view of `count` rows, starting at `first`. */
static inline cenn_plane plane_rows(const cenn_plane *plane, size_t first, size_t count)
{
    const ptrdiff_t row_bytes = plane->stride * (ptrdiff_t)bytes_per_cell(plane->type);
    return (cenn_plane){(char *)plane->data + (ptrdiff_t)first * row_bytes, plane->type, count,
                        plane->cols, plane->stride};
}

/* The two planes must have the same size and type. */
static inline void plane_copy(const cenn_plane *to, const cenn_plane *from)
{
    for (size_t i = 0; i < to->rows; i++)
        memcpy(plane_rows(to, i, 1).data, plane_rows(from, i, 1).data,
               to->cols * bytes_per_cell(to->type));
}

#endif
