/*
 * A 4×4 grid of knots is rotated, stretched, shifted and jittered. Interpolating between the knots
 * gives each cell the place at which it samples the source. That interpolation is a matrix product,
 * which the kernels vectorise.
 */
#include "solvers/classifier/warp.h"

enum {
    KNOTS = 4,
    PIECE = 256 /* cells that are resampled at a time */
};

/* The largest changes at strength 1. Lengths are shares of the image's side. */
static const double turn = 0.13, slant = 0.19, stretch = 0.06, shift = 0.07, jitter = 0.045,
                    thickening = 0.27;

static double knot_spacing(size_t cells)
{
    return fmax((double)cells - 1, 1) / (KNOTS - 1);
}

static LinearBasis knots_along(Arena *arena, size_t cells)
{
    const double spacing = knot_spacing(cells);
    return basis_of(arena, KNOTS, cells, (WindowShape){0, spacing, spacing, false});
}

void cenn_warp_init(Warp *warp, Arena *arena, size_t rows, size_t cols)
{
    *warp =
        (Warp){.framed = allocate_matrix(arena, rows + 3, cols + 3),
               .down = knots_along(arena, rows),
               .across = knots_along(arena, cols),
               .knot_rows = allocate_matrix(arena, KNOTS, cols),
               .places = {allocate_matrix(arena, rows, cols), allocate_matrix(arena, rows, cols)}};
    if (!arena->failed)
        warp->source =
            view_of(&warp->framed, (Box){{1, (ptrdiff_t)rows + 1}, {1, (ptrdiff_t)cols + 1}});
}

/*
 * Finds one coordinate of every cell's place in the framed source. `per_row` and `per_col` are that
 * coordinate's coefficients in the affine map.
 */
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

/* Samples bilinearly. With three loops, the compiler can vectorise the two that do arithmetic. */
static void resample(const Warp *warp, const float *restrict ys, const float *restrict xs,
                     size_t count, float boldness, float *restrict out)
{
    const float last_row = (float)warp->source.rows + 1, last_col = (float)warp->source.cols + 1;
    const float *framed = warp->framed.data;
    const ptrdiff_t stride = warp->framed.stride;
    float down[PIECE], right[PIECE], above[2 * PIECE], below[2 * PIECE];
    int top[PIECE], left[PIECE];
    for (size_t c = 0; c < count; c++) {
        const float y = clamped(ys[c], last_row), x = clamped(xs[c], last_col);
        top[c] = (int)y;
        left[c] = (int)x;
        down[c] = y - (float)top[c];
        right[c] = x - (float)left[c];
    }
    for (size_t c = 0; c < count; c++) {
        const float *cell = framed + top[c] * stride + left[c];
        memcpy(&above[2 * c], cell, 2 * sizeof *cell);
        memcpy(&below[2 * c], cell + stride, 2 * sizeof *cell);
    }
    for (size_t c = 0; c < count; c++) {
        const float west = above[2 * c] + down[c] * (below[2 * c] - above[2 * c]);
        const float east = above[2 * c + 1] + down[c] * (below[2 * c + 1] - above[2 * c + 1]);
        const float value = west + right[c] * (east - west);
        out[c] = value + boldness * value * (1 - value); /* this moves the grey edges of strokes */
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
    const float *ys = warp->places[0].data, *xs = warp->places[1].data;
    for (ptrdiff_t c = 0, cells = area_of(box_of(out)); c < cells; c += PIECE)
        resample(warp, ys + c, xs + c, (size_t)min_index(PIECE, cells - c),
                 (float)(thickening * draws[5]), (float *)out->data + c);
}
