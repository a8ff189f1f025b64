#include "dispatch/api/checks.h"

AddressSpan cenn_span_of(const cenn_plane *plane)
{
    const size_t limit = PTRDIFF_MAX / 1024; /* leaves the kernels room to form nearby offsets */
    size_t reach, cells;
    if (__builtin_mul_overflow(plane->rows - 1, stride_length(plane), &reach) ||
        __builtin_mul_overflow(plane->rows, plane->cols, &cells) ||
        (reach | (cells - 1) | stride_length(plane)) >= limit)
        return NO_SPAN;
    const size_t bytes = cell_bytes(plane->type);
    const uintptr_t lowest = (uintptr_t)plane->data - (plane->stride < 0 ? reach * bytes : 0);
    return (AddressSpan){lowest, lowest + (reach + plane->cols) * bytes};
}

/*
 * Two views of one array, such as its left and right halves, can have overlapping address ranges
 * and still share no cell. `high` starts `distance` bytes after `low`.
 */
static bool share_cells(const cenn_plane *low, const cenn_plane *high, size_t distance)
{
    const size_t bytes = cell_bytes(low->type), pitch = stride_length(low) * bytes;
    if (pitch == 0 || stride_length(low) != stride_length(high))
        return true;
    const size_t offset = distance % pitch;
    return offset < low->cols * bytes || offset + high->cols * bytes > pitch;
}

bool cenn_may_meet(const cenn_plane *a, const cenn_plane *b, bool in_place)
{
    if (a->data == b->data && (a->stride == b->stride || a->rows == 1))
        return in_place;
    const uintptr_t first = (uintptr_t)a->data, second = (uintptr_t)b->data;
    return first <= second ? !share_cells(a, b, second - first)
                           : !share_cells(b, a, first - second);
}
