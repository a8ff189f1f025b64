/*
 * The table of kernels, which every variant fills once for each type. Kernels do not check their
 * arguments; dispatch/ does.
 *
 * All variants give the same bits, because they follow the order of operations in scalar/.
 *
 * A cell starts from its bias, and takes one fused multiply-add for each tap. B comes before A. A
 * template's columns go from west to east, and each column from north to south. A tap whose product
 * is zero may be skipped.
 *
 * A mean or a dot product cuts the grid into tiles, which it takes row by row. A tile is summed in
 * n lanes, where n numbers fill 64 bytes:
 *
 * 1. Column j adds into lane j mod n. Columns go from west to east, each from north to south.
 * 2. The lanes are folded in halves, with lane t + n/2 added to lane t, until one is left.
 * 3. That number is added to the total.
 *
 * A narrow grid's rows are first laid end to end, and cut into new rows of n cells. The backward
 * layer's sums use the tiles of tiles.h instead.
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
    NARROW_ROWS = 256, /* a narrow grid has more rows than this, each shorter than NARROW_BYTES */
    NARROW_BYTES = 32
};

/* Returns a template that the layer has. If it has two, they have the same shape. */
static inline const cenn_plane *layer_template(const cenn_layer *layer)
{
    return layer->a.data ? &layer->a : &layer->b;
}

/*
 * This one list generates the table, the tests and the benchmarks: X(result, name, parameters).
 *
 * Kernels on planes do what their namesakes in the public headers do, except as follows:
 *
 * correlate        also adds a bias
 * layer_*          use the layer's boundary above and below, and `sides` to the west and east
 * update           out = base − rate · gradient
 * rescale          out = scale · in + offset
 * largest          returns the largest magnitude, or infinity if any cell is not finite
 * dot              returns Σ a · b over all cells
 * product          out = a · b as matrices. Each sum starts from 0 and takes b's rows in order
 * add_rows         out += factors[c] · matrix[rows[c]], for each c in order. `out` is one row
 * sign_bits        sets bit j % 64 of bits[j / 64] where sign · row[j] > 0, and clears the others
 * box_muller       out = sqrt(−2 ln radii) · cos(2π turns), for radii in (0, 1]. It needs SLEEF
 *
 * Kernels on pictures, which hold bytes or the table's type (see bits/layout.h):
 *
 * to_bits          sets a bit for each cell above 0, in rows `pitch` words apart, and clears the
 *                  rest of a row's last word. The least magnitude is 0 for bytes with any grey.
 *                  If a cell is not finite, the greatest is infinity and the least is 0
 * from_bits        is the inverse of to_bits
 * bit_rule         evaluates a rule on `words` words, a multiple of RULE_BLOCK
 * from_levels      out = (white − 2 · level) / white
 * to_levels        rounds cells within ±1 to the nearest level. A tie goes towards white
 * order_statistic  out[j] = sorted(rows[0][j], rows[1][j], ...)[rank]. `out` is one row, and no
 *                  value may be NaN
 *
 * Kernels on packed planes (see packed/layout.h):
 *
 * pack, unpack     copy each lane's grid into a packed plane, and back
 * copy_ghosts      applies each copy to `length` vectors, which lie `spacing` vectors apart
 * packed_layer     computes the layer or its adjoint (see packed/layer.h)
 * packed_tap_sums  computes its templates' gradient. Each lane adds up its cells row by row
 * packed_linear    takes a step under one template, or finds the sum or dx/dt (see Motion)
 * packed_terms     does the same for any terms. `out` must differ from all the other planes
 * uncoupled_steps  takes `steps` steps under a 1×1 template, and ignores y
 * euler_forward    takes an Euler step and keeps its outputs (see packed/euler.h)
 * euler_backward   takes the gradient back through such a step
 * mark_changes     adds the lanes that differ to a set for each row, and to one for each column
 * top_speed        replaces dx/dt by its magnitude, or by 0 where x + step · dx/dt rounds to x.
 *                  It returns the largest, or infinity if any is not finite
 * top_error        likewise returns the largest |x − rough| / (atol + rtol · |x|)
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
     * Runs nothing but independent multiply-adds, and returns the number of operations. Each adds 1
     * to a sum, from which that number is read, so it is exact for up to 2²⁴ rounds.
     */
    double (*fma_peak)(size_t rounds);
    ptrdiff_t lanes; /* in a vector of a packed plane */
} Kernels;

#endif
