#include "solvers/settle/chain.h"

#include <stdlib.h>

enum {
    BAND_CELLS = 8192,
    BAND_ROWS = 16, /* a multiple of this suits the correlation's blocks */
    LINE_BYTES = 64
};

Range cenn_band_at(const Chain *chain, ptrdiff_t top)
{
    const ptrdiff_t height = (BAND_CELLS / BAND_ROWS / (ptrdiff_t)chain->grid.cols + 1) * BAND_ROWS;
    return (Range){top, min_index(top + height, (ptrdiff_t)chain->grid.rows)};
}

static bool have_memory(Chain *chain, bool allocated)
{
    if (!allocated)
        chain->status = CENN_ERROR_MEMORY;
    return allocated;
}

bool cenn_borrow_planes(Chain *chain, size_t rows, size_t cols, size_t count, cenn_plane *planes)
{
    const size_t cell = cell_bytes(chain->grid.type);
    const size_t each = (rows * cols * cell / LINE_BYTES + 1) * LINE_BYTES;
    if (count * each > chain->scratch_bytes) {
        free(chain->scratch);
        chain->scratch = malloc(count * each + LINE_BYTES);
        chain->scratch_bytes = chain->scratch ? count * each : 0;
    }
    if (!have_memory(chain, chain->scratch))
        return false;
    char *first = (char *)chain->scratch + (0 - (uintptr_t)chain->scratch) % LINE_BYTES;
    for (size_t p = 0; p < count; p++)
        planes[p] = (cenn_plane){first + p * each, chain->grid.type, rows, cols, (ptrdiff_t)cols};
    return true;
}

bool cenn_have_bit_planes(Chain *chain)
{
    return chain->bits.memory ||
           have_memory(chain,
                       cenn_create_bit_planes(&chain->bits, chain->grid.rows, chain->grid.cols));
}

cenn_picture cenn_result_picture(Chain *chain)
{
    if (chain->out)
        return *chain->out;
    void **spare = chain->spare_planes;
    spare += *spare && *spare == chain->input.picture.data;
    cenn_plane plane = chain->grid;
    if (!*spare)
        *spare = malloc(plane.rows * plane.cols * cell_bytes(plane.type));
    have_memory(chain, *spare);
    plane.data = *spare;
    return cenn_picture_of(plane);
}

bool cenn_report_progress(Chain *chain, const cenn_simulation *simulation, double fraction)
{
    cenn_fpmode_restore(chain->callers_mode);
    if (simulation->progress && simulation->progress(simulation->user, fraction))
        chain->status = CENN_ERROR_CANCELLED;
    cenn_fpmode_enter();
    return !chain->status;
}

void cenn_pass_on_bits(Chain *chain)
{
    swap_bits(&chain->bits.input, &chain->bits.state);
    chain->input = (ChainSource){.bits = chain->bits.input};
}

void cenn_fill_cells(const cenn_plane *plane, double value)
{
    for (size_t j = 0; j < plane->cols; j++)
        set_value(plane, 0, j, value);
    for (ptrdiff_t i = 1; i < (ptrdiff_t)plane->rows; i++)
        memcpy(bytes_at(plane, i, 0), plane->data, plane->cols * cell_bytes(plane->type));
}

static void copy_inner_rows(const Chain *chain, const ChainSource *source, ptrdiff_t top,
                            const cenn_plane *to)
{
    if (source->picture.data) {
        const cenn_picture from =
            picture_rows(&source->picture, (Range){top, top + (ptrdiff_t)to->rows});
        const cenn_plane cells = plane_of(from);
        if (holds_bytes(&from))
            chain->kernels->from_levels(&from, to);
        else
            copy_cells(to, &cells, 0, 0);
    } else if (source->bits) {
        const cenn_picture cells = cenn_picture_of(*to);
        chain->kernels->from_bits(source->bits + top * chain->bits.pitch, chain->bits.pitch,
                                  &cells);
    } else {
        cenn_fill_cells(to, source->value);
    }
}

void cenn_copy_rows(const Chain *chain, const ChainSource *source, ptrdiff_t top,
                    cenn_boundary ends, const cenn_plane *to)
{
    const ptrdiff_t rows = (ptrdiff_t)chain->grid.rows, end = top + (ptrdiff_t)to->rows;
    for (ptrdiff_t i = top, next; i < end; i = next) {
        next = 0 <= i && i < rows ? min_index(end, rows) : i + 1;
        const cenn_plane part = plane_rows(to, (Range){i - top, next - top});
        const ptrdiff_t shown = index_showing(ends.kind, i, rows);
        if (shown < 0)
            cenn_fill_cells(&part, ends.value);
        else
            copy_inner_rows(chain, source, shown, &part);
    }
}

cenn_plane cenn_view_rows(const Chain *chain, const ChainSource *source, Range rows,
                          cenn_boundary ends, const cenn_plane *buffer)
{
    if (source->picture.data && !holds_bytes(&source->picture) && rows.from >= 0 &&
        rows.to <= (ptrdiff_t)chain->grid.rows)
        return plane_of(picture_rows(&source->picture, rows));
    const cenn_plane copy = plane_rows(buffer, (Range){0, length_of(rows)});
    cenn_copy_rows(chain, source, rows.from, ends, &copy);
    return copy;
}

cenn_plane cenn_begin_rows(const cenn_picture *result, Range rows, const cenn_plane *buffer)
{
    if (holds_bytes(result))
        return view_of(buffer, (Box){{0, length_of(rows)}, {0, (ptrdiff_t)result->cols}});
    return plane_of(picture_rows(result, rows));
}

void cenn_finish_rows(const Chain *chain, const cenn_picture *result, Range rows,
                      const cenn_plane *cells)
{
    const cenn_picture levels = picture_rows(result, rows);
    if (holds_bytes(result))
        chain->kernels->to_levels(cells, &levels);
}
