#include "dispatch/api/checks.h"

bool cenn_is_addressable(const cenn_plane *plane)
{
    const size_t limit = PTRDIFF_MAX / 1024; /* leaves the kernels room to form nearby offsets */
    size_t reach, cells;
    return !__builtin_mul_overflow(plane->rows - 1, stride_length(plane), &reach) &&
           !__builtin_mul_overflow(plane->rows, plane->cols, &cells) &&
           (reach | (cells - 1) | stride_length(plane)) < limit;
}

/* Side-by-side views of one array, such as its left and right halves, meet without sharing. */
static bool share_cells(Span low, Span high)
{
    const size_t bytes = cell_bytes(low.plane->type), pitch = stride_length(low.plane) * bytes;
    if (pitch == 0 || stride_length(low.plane) != stride_length(high.plane))
        return true;
    const size_t offset = (high.begin - low.begin) % pitch;
    return offset < low.plane->cols * bytes || offset + high.plane->cols * bytes > pitch;
}

bool cenn_may_meet(Span a, Span b, bool in_place)
{
    const bool same = a.plane->data == b.plane->data &&
                      (a.plane->stride == b.plane->stride || a.plane->rows == 1);
    if (same)
        return in_place;
    return a.begin <= b.begin ? !share_cells(a, b) : !share_cells(b, a);
}
