/*
 * The forward kernels on a grid whose rows are too short to fill a vector. The rows are laid end to
 * end (see shift.h), and each pass over them applies a few taps.
 */
#include "kernels/plane/forward/stencil.h"
#include "kernels/plane/template/pass.h"
#include "kernels/plane/template/shift.h"

/* Adds one term, whose staged input `shifter` holds. Each pass continues the last one's sums. */
static void add_term(const Stencil *stencil, const Shifter *shifter, TapPass *pass)
{
    const ptrdiff_t width = stencil->width;
    if (stencil->height == 3 && width == 3 && !stencil->sparse) {
        for (ptrdiff_t m = 0; m < 3; m++)
            pass->seen[m] = shifted_rows(shifter, m - 1);
        pass->tap = 0;
        KERNEL(passes)[0][true][SQUARE_PASS](pass);
        return;
    }
    for (ptrdiff_t m = 0; m < width; m++) {
        const real *rows = shifted_rows(shifter, m - width / 2);
        for (ptrdiff_t l = 0, depth; l < stencil->height; l += depth) {
            const real *taps = &pass->weights[pass->tap = l * width + m];
            depth = next_depth(stencil->height - l);
            if (stencil->sparse && has_zero(taps, depth, width))
                depth = 1;
            if (stencil->sparse && *taps == 0)
                continue;
            pass->seen[0] = rows + l * pass->stride;
            KERNEL(passes)[0][true][depth](pass);
        }
    }
}

void KERNEL(sweep_flat)(const Stencil *stencil)
{
    const ptrdiff_t rows = rows_of(stencil->out), cols = cols_of(stencil->out),
                    reach = stencil->height / 2, most = flat_tile_rows(stencil->out);
    FlatRows flat;
    _Alignas(vec) real rooms[2][FLAT_TILE_CELLS + LANES];
    number_columns(&flat, (most + 2 * reach) * cols, cols);
    for (ptrdiff_t top = 0; top < rows; top += most) {
        const ptrdiff_t count = min_index(most, rows - top);
        const Shifter shifter = {&flat,
                                 (count + 2 * reach) * cols,
                                 cols,
                                 {stencil->edges.sides, stencil->edges.side_value},
                                 false};
        real *out = flat_target(stencil->out, top, rooms[0]);
        TapPass pass = {
            1,           count * cols,           .stride = cols,      .down = stencil->width,
            .across = 1, .start = {rooms[0], 0}, .out = {rooms[0], 0}};
        const cenn_plane *drive = stencil->drive;
        if (drive)
            stage_flat((Signal){SIGNAL_PLAIN, drive, .outputs = drive}, top, top + count, rooms[0]);
        else
            fill_cells(rooms[0], pass.cols, stencil->bias);
        for (ptrdiff_t t = 0; t < stencil->terms; t++) {
            if (stencil->drive)
                stage_flat(signal_of(stencil, t, SIGNAL_CLAMPED), top - reach, top + count + reach,
                           flat_cells(&flat));
            else
                stage_flat(signal_of(stencil, t, SIGNAL_PLAIN), top - reach, top + count + reach,
                           flat_cells(&flat));
            pass.weights = stencil->sources[t].taps;
            add_term(stencil, &shifter, &pass);
        }
        const cenn_plane sums = plane_at(rooms[0], 1, pass.cols, 0),
                         results = plane_at(out, 1, pass.cols, 0);
        if (stencil->drive) {
            const cenn_plane x =
                plane_at(flat_rows(stencil->inputs[0], top, count, rooms[1]), 1, pass.cols, 0);
            KERNEL(update)(1, &x, &sums, &results);
        } else if (stencil->result != RESULT_SUM) {
            KERNEL(activate)
            ((cenn_activation){CENN_ACTIVATION_PWL, stencil->slope}, &sums, &results);
        } else {
            KERNEL(rescale)(1, -0.0, &sums, &results);
        }
        store_flat_rows(stencil->out, top, count, rooms[0]);
    }
}
