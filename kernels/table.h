/*
 * The table that every variant fills, once for each type. Kernels check nothing; dispatch/ does.
 *
 * Variants agree bit for bit because all follow the order of operations in scalar/:
 *
 * Cells  A cell starts from its bias and takes one fused multiply-add a tap: B before A, a
 *        template's columns from west to east, each column from north to south. A tap whose
 *        product is zero may be skipped.
 * Sums   For a mean or a dot product, the grid is cut into tiles, taken row by row. In a tile,
 * column j adds into lane j mod (64 bytes of cells), columns from west to east, each from north to
 * south. The lanes are then folded in halves, lane t taking lane t + n/2, and the tile joins the
 * total. A narrow grid's rows are first laid end to end, and cut again into rows of 64 bytes. The
 * backward layer's sums go by the tiles of tiles.h instead.
 */
#ifndef CENN_KERNELS_TABLE_H
#define CENN_KERNELS_TABLE_H

#include <cenn/kernels.h>
#include <stdint.h>

#include "kernels/bits/layout.h"
#include "kernels/boundary.h"
#include "kernels/packed/euler.h"
#include "kernels/packed/layer.h"
#include "kernels/packed/layout.h"

/* These are part of the order of sums: changing one changes results. */
enum {
    SUM_BYTES = 64,
    TILE_ROWS = 32,
    TILE_BYTES = 512,
    NARROW_ROWS = 256, /* a narrow grid has more rows than this, of fewer bytes than that */
    NARROW_BYTES = 32
};

/* One of the layer's templates, for their shape. */
static inline const cenn_plane *layer_template(const cenn_layer *layer)
{
    return layer->a.data ? &layer->a : &layer->b;
}

/*
 * One list feeds the table, the tests and the benchmarks: X(result, name, parameters). Where they
 * differ from <cenn/kernels.h>:
 *
 * correlate  adds a bias
 * layer_*    have the layer's own boundary above and below, and `sides` to the west and east
 * update     out = base − rate · gradient
 * rescale    out = scale · in + offset
 * largest    the largest magnitude; infinity if any cell is not finite
 * dot        Σ a · b over all cells, in the order of sums
 * product    out = a · b as matrices: a cell starts from 0 and takes b's rows in order
 * add_rows   out, one row, += factors[c] · row rows[c] of the matrix, for each c in order
 * sign_bits  bit j % 64 of bits[j / 64] = sign · row[j] > 0; the last word's other bits are 0
 * box_muller out = sqrt(−2 ln radii) · cos(2π turns), for radii in (0, 1]; needs SLEEF
 *
 * These serve settled pictures, which hold bytes or the table's type; see bits/layout.h.
 *
 * to_bits          sets a bit for each cell above 0, in rows `pitch` words apart, and clears the
 *                  rest of a row's last word. The least magnitude is 0 for bytes with any grey.
 *                  Where a cell is not finite, the greatest is infinity and the least is 0
 * from_bits        is its inverse
 * bit_rule         evaluates a rule for `words` words, which RULE_BLOCK divides
 * from_levels      out = (white − 2 · level) / white
 * to_levels        is its inverse for cells within ±1, to the nearest level; a tie goes to white
 * order_statistic  out[j] is the value at place `rank`, from 0, among rows[0][j] ... in ascending
 *                  order. `out` is one row, and no value is NaN
 *
 * The rest work on packed planes; see packed/layout.h.
 *
 * copy_ghosts      makes each copy at `length` cells, `spacing` cells apart
 * packed_layer     is the layer, or its adjoint; see packed/layer.h
 * packed_tap_sums  is the gradient of its templates. Each lane's sums go through its cells row by
 * row packed_terms     is packed_linear for any terms; `out` may be none of its other planes
 * uncoupled_steps  takes `steps` steps under a 1×1 template; y is ignored
 * euler_forward    takes an Euler step and keeps its outputs; see packed/euler.h
 * euler_backward   takes a step of the recursion through time
 * mark_changes     adds the lanes that differ to a set for each row, and one for each column
 * top_speed        turns dx/dt into its magnitude, or 0 where x + step · dx/dt is x again. Returns
 *                  the largest, or infinity if any is not finite
 * top_error        is likewise the largest |x − rough| / (atol + rtol · |x|)
 */
// clang-format off
#define CENN_KERNELS(X) \
    X(void, correlate, (const cenn_plane *weights, double bias, const Boundaries *boundaries, \
                        const cenn_plane *image, const cenn_plane *out)) \
    X(void, activate, (cenn_activation activation, const cenn_plane *x, const cenn_plane *y)) \
    X(void, activate_backward, (cenn_activation activation, const cenn_plane *grad, \
                                const cenn_plane *y, const cenn_plane *out)) \
    X(void, layer_forward, (const cenn_layer *layer, const cenn_boundary *sides, \
                            const cenn_plane *y, const cenn_plane *u, const cenn_plane *y_next)) \
    X(void, layer_backward, (const cenn_layer *layer, const cenn_boundary *sides, \
                             const cenn_plane *grad, const cenn_plane *y_next, \
                             const cenn_plane *y, const cenn_plane *u, cenn_gradients *gradients)) \
    X(double, mean, (const cenn_plane *plane)) \
    X(double, largest, (const cenn_plane *plane)) \
    X(void, derivative, (const cenn_plane *a, const Boundaries *boundaries, const cenn_plane *x, \
                     const cenn_plane *drive, const cenn_plane *out)) \
    X(void, update, (double rate, const cenn_plane *gradient, const cenn_plane *base, \
                     const cenn_plane *out)) \
    X(void, rescale, (double scale, double offset, const cenn_plane *in, const cenn_plane *out)) \
    X(double, dot, (const cenn_plane *a, const cenn_plane *b)) \
    X(void, product, (const cenn_plane *a, const cenn_plane *b, const cenn_plane *out)) \
    X(void, add_rows, (const cenn_plane *matrix, size_t count, const size_t *rows, \
                       const double *factors, const cenn_plane *out)) \
    X(void, sign_bits, (const cenn_plane *row, int sign, uint64_t *bits)) \
    X(void, box_muller, (const cenn_plane *radii, const cenn_plane *turns, \
                         const cenn_plane *out)) \
    X(Magnitudes, to_bits, (const cenn_picture *picture, uint64_t *bits, ptrdiff_t pitch)) \
    X(void, from_bits, (const uint64_t *bits, ptrdiff_t pitch, const cenn_picture *picture)) \
    X(void, bit_rule, (const BitRule *rule, ptrdiff_t words, uint64_t *out)) \
    X(void, from_levels, (const cenn_picture *levels, const cenn_plane *out)) \
    X(void, to_levels, (const cenn_plane *cells, const cenn_picture *levels)) \
    X(void, order_statistic, (const void *const *rows, int count, int rank, \
                              const cenn_plane *out)) \
    X(void, pack, (Shape shape, const LaneGrids *lanes, void *packed)) \
    X(void, unpack, (Shape shape, const void *packed, const LaneGrids *lanes)) \
    X(void, copy_ghosts, (const GhostCopy *copies, size_t count, void *packed, ptrdiff_t length, \
                          ptrdiff_t spacing)) \
    X(void, packed_layer, (const PackedLayer *layer, void *out)) \
    X(void, packed_tap_sums, (const TapSums *job)) \
    X(void, packed_linear, (const Motion *motion, MotionResult result)) \
    X(void, packed_terms, (const Motion *motion, const TermSum *layer, MotionResult result)) \
    X(void, uncoupled_steps, (const Motion *motion, cenn_method method, int steps)) \
    X(void, euler_forward, (const EulerStep *step, const void *drive, void *x, void *y_next)) \
    X(void, euler_backward, (const EulerStep *step, const EulerGradients *gradients)) \
    X(void, mark_changes, (Shape shape, const void *before, const void *after, LaneSet *rows, \
                           LaneSet *cols)) \
    X(double, top_speed, (Shape shape, double step, const void *x, void *dxdt)) \
    X(double, top_error, (Shape shape, double rtol, double atol, const void *x, const void *rough))
// clang-format on

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define X(result, name, parameters) result(*name) parameters;
    CENN_KERNELS(X)
#undef X
    /*
     * Runs nothing but independent multiply-adds. Each adds 1 to its sum, so that up to 2²⁴ rounds
     * the sums count the operations, which it returns.
     */
    double (*fma_peak)(size_t rounds);
    ptrdiff_t lanes; /* of a packed cell */
} Kernels;

#endif
