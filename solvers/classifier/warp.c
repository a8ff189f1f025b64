/*
 * A grid of knots is turned, stretched, shifted and jittered, and each cell reads the source where
 * the knots around it say. Interpolating them is a matrix product, which the kernels vectorise.
 */
#include "solvers/classifier/warp.h"

enum {
    KNOTS = 4
};

/* The largest changes at strength 1. Lengths are shares of the image's side. */
static const double turn = 0.13, slant = 0.19, stretch = 0.06, shift = 0.07, jitter = 0.045,
                    thickening = 0.27;

static double knot_spacing(size_t cells)
{
    return fmax((double)cells - 1, 1) / (KNOTS - 1);
}

static bool init_knots(LinearBasis *basis, size_t cells)
{
    const double spacing = knot_spacing(cells);
    return basis_init(basis, KNOTS, cells, (WindowShape){0, spacing, spacing, false});
}

bool cenn_warp_init(Warp *warp, size_t rows, size_t cols)
{
    *warp = (Warp){.framed = allocate_matrix(rows + 3, cols + 3),
                   .knot_rows = allocate_matrix(KNOTS, cols),
                   .places = {allocate_matrix(rows, cols), allocate_matrix(rows, cols)}};
    if (!warp->framed.data || !warp->knot_rows.data || !warp->places[0].data ||
        !warp->places[1].data)
        return false;
    warp->source =
        view_of(&warp->framed, (Box){{1, (ptrdiff_t)rows + 1}, {1, (ptrdiff_t)cols + 1}});
    return init_knots(&warp->down, rows) && init_knots(&warp->across, cols);
}

void cenn_warp_release(Warp *warp)
{
    basis_release(&warp->down);
    basis_release(&warp->across);
    free(warp->framed.data);
    free(warp->knot_rows.data);
    free(warp->places[0].data);
    free(warp->places[1].data);
}

/* For one axis: each cell's place in the frame, given the map's row (per_row, per_col). */
static void place_cells(const Warp *warp, int axis, double per_row, double per_col, double strength,
                        Random *random)
{
    const size_t rows = warp->source.rows, cols = warp->source.cols;
    const double side = (double)(axis ? cols : rows);
    const double middle = (side + 1) / 2 + side * strength * shift * random_signed(random);
    float knots[KNOTS][KNOTS];
    for (int i = 0; i < KNOTS; i++)
        for (int j = 0; j < KNOTS; j++)
            knots[i][j] =
                (float)(middle + per_row * (i * knot_spacing(rows) - ((double)rows - 1) / 2) +
                        per_col * (j * knot_spacing(cols) - ((double)cols - 1) / 2) +
                        side * strength * jitter * random_signed(random));
    const Kernels *kernels = cenn_kernels(CENN_F32);
    const cenn_plane grid = cenn_plane_f32(knots[0], KNOTS, KNOTS, KNOTS);
    kernels->product(&grid, &warp->across.gather, &warp->knot_rows);
    kernels->product(&warp->down.spread, &warp->knot_rows, &warp->places[axis]);
}

static float clamped(float place, float last)
{
    place = place > 0 ? place : 0;
    return place < last ? place : last;
}

static void resample_row(const Warp *warp, size_t i, float boldness, float *out)
{
    const float *ys = row_of(&warp->places[0], i).data, *xs = row_of(&warp->places[1], i).data;
    const float last_row = (float)warp->source.rows + 1, last_col = (float)warp->source.cols + 1;
    const ptrdiff_t stride = warp->framed.stride;
    for (size_t j = 0; j < warp->source.cols; j++) {
        const float y = clamped(ys[j], last_row), x = clamped(xs[j], last_col);
        const int top = (int)y, left = (int)x;
        const float down = y - (float)top, right = x - (float)left;
        const float *cell = (const float *)warp->framed.data + top * stride + left;
        const float west = cell[0] + down * (cell[stride] - cell[0]);
        const float east = cell[1] + down * (cell[stride + 1] - cell[1]);
        const float value = west + right * (east - west);
        out[j] = value + boldness * value * (1 - value); /* greys are the edges of strokes */
    }
}

void cenn_warp_apply(const Warp *warp, double strength, Random *random, const cenn_plane *out)
{
    double draws[6];
    for (int d = 0; d < 6; d++)
        draws[d] = strength * random_signed(random);
    const double angle = turn * draws[0], zoom = 1 + stretch * draws[1];
    place_cells(warp, 0, zoom + stretch * draws[2], angle, strength, random);
    place_cells(warp, 1, slant * draws[3] - angle, zoom + stretch * draws[4], strength, random);
    for (size_t i = 0; i < out->rows; i++)
        resample_row(warp, i, (float)(thickening * draws[5]), row_of(out, i).data);
}
