/*
 * The backward layer, one tile at a time. δ = grad · σ' is computed into a buffer, together with
 * the cells around the tile, and the template's taps then pass over it. The taps are applied as
 * offsets into δ, and not into y and u, so that one load of δ serves the adjoint and both
 * templates' gradients.
 *
 * Under a zero-flux boundary, a tap that leaves the grid sees the cell at the edge, so several
 * cells see that cell through the same tap. Its gradient therefore needs the sum of their δ, from
 * the edge inwards. scalar/backward.c has the definition.
 */
#include "kernels/plane/backward/job.h"
#include "kernels/plane/forward/stencil.h"
#include "kernels/plane/template/shift.h"

enum {
    FEW_SUMS = LANES < 4 ? LANES : 4,
    MAX_PANEL_ROWS = 4 * PANEL_ROWS + 2 * SHORT_REACH,
    PANEL_CELLS = MAX_PANEL_ROWS * PANEL_STRIDE,
    CACHED_CELLS = (128 << 10) / sizeof(real) /* five planes of this size stay in most L2s */
};

/* The staged δ of one tile. `cells` starts at the first of the extra rows above the tile. */
typedef struct {
    real *cells;
    ptrdiff_t rows, stride;
    /* NULL for a panel, and set for a flat tile */
    const Shifter *shifter;
} StagedDelta;

/*
 * For the grid's first or last row under a zero-flux boundary, replaces the rows of δ further in by
 * their running sums from the edge. `way` is 1 or −1, and points into the grid.
 */
static void add_rows_inwards(const GradientJob *job, StagedDelta delta, ptrdiff_t way)
{
    const ptrdiff_t margin = delta.shifter ? 0 : MARGIN, reach = job->height / 2;
    for (ptrdiff_t d = 1; d <= reach; d++) {
        real *row = delta.cells + (reach + way * d) * delta.stride - margin;
        for (ptrdiff_t j = 0; j < delta.stride; j += LANES) {
            const vec sum = vec_add(vec_load(row + j - way * delta.stride), vec_load(row + j));
            vec_store_some(row + j, delta.stride - j, sum);
        }
    }
}

/*
 * Does the same along a panel's rows, for the taps that look `by` cells east. The values that it
 * replaces go to `saved`, from where a call with `undo` puts them back.
 */
static void add_columns_inwards(const GradientJob *job, StagedDelta delta, ptrdiff_t by,
                                real saved[], bool undo)
{
    const Tiling *t = &job->tiling;
    const ptrdiff_t way = by > 0 ? 1 : -1, edge = (by > 0 ? 0 : t->cols - 1) - t->tile.left;
    if (by == 0 || edge < 0 || edge >= t->tile.cols)
        return;
    for (ptrdiff_t i = 0; i < delta.rows; i++) {
        real *row = delta.cells + i * delta.stride + edge, sum = row[0];
        for (ptrdiff_t j = way; j != by + way && !undo; j += way)
            sum += row[j];
        const real replaced = row[by];
        row[by] = undo ? saved[i] : sum;
        saved[i] = replaced;
    }
}

INLINE const real *delta_shifted(StagedDelta delta, ptrdiff_t by)
{
    return delta.shifter ? shifted_rows(delta.shifter, by) : delta.cells + by;
}

/* Leaves the next pass the planes that have not been prefetched yet, if there are any. */
INLINE void hand_on_fetching(GradientJob *job, int planes)
{
    uintptr_t *next = job->pass.ahead ? job->pass.ahead + planes : NULL;
    job->pass.ahead = next && next < job->ahead + FETCHED_PLANES ? next : NULL;
}

static _Alignas(vec) const real zeros[FLAT_TILE_CELLS + LANES];

/* δ sees the template turned by 180°, so the passes go through it backwards. */
static void run_passes(GradientJob *job, StagedDelta delta, int inputs, bool correlates)
{
    PassFunction *const *passes = KERNEL(passes)[inputs][correlates];
    const ptrdiff_t height = job->height, width = job->width;
    const bool folds = !delta.shifter && job->sides == CENN_BOUNDARY_ZERO_FLUX;
    TapPass *pass = &job->pass;
    const StridedRows out = pass->out;
    pass->start = (StridedRows){zeros, 0};
    if (height == 3 && width == 3 && !folds && (inputs < 2 || fits_both_inputs(9))) {
        for (ptrdiff_t m = 0; m < 3; m++)
            pass->seen[m] = delta_shifted(delta, m - 1);
        pass->tap = 8;
        passes[SQUARE_PASS](pass);
        hand_on_fetching(job, planes_fetched(3, 3, inputs));
        return;
    }
    for (ptrdiff_t m = 0; m < width; m++) {
        real saved[MAX_PANEL_ROWS];
        const real *seen = delta_shifted(delta, m - width / 2);
        if (folds)
            add_columns_inwards(job, delta, m - width / 2, saved, false);
        for (ptrdiff_t l = 0, depth; l < height; l += depth) {
            depth = height - l == 7 ? deep_pass(inputs, correlates) : next_depth(height - l);
            pass->seen[0] = seen + l * delta.stride;
            pass->tap = (height - l) * width - 1 - m;
            /* Until the last pass, the partial adjoint is kept in a buffer with aligned rows. */
            pass->out = pass->tap == (depth - 1) * width
                            ? out
                            : (StridedRows){job->adjoint, round_up(pass->cols, LANES)};
            passes[depth == 4 ? MAX_PASS_DEPTH : depth](pass);
            pass->start = pass->out;
            hand_on_fetching(job, planes_fetched(depth, 1, inputs));
        }
        if (folds)
            add_columns_inwards(job, delta, m - width / 2, saved, true);
    }
}

static void sum_taps(GradientJob *job, StagedDelta delta)
{
    TapPass *pass = &job->pass;
    const ptrdiff_t taps = job->height * job->width;
    if (job->template_count == 1 || fits_both_inputs(taps == 9 ? 9 : job->height == 7 ? 7 : 5)) {
        run_passes(job, delta, job->template_count, false);
        return;
    }
    run_passes(job, delta, 1, false);
    pass->inputs[0] = pass->inputs[1];
    pass->sums[0] += taps;
    run_passes(job, delta, 1, false);
    pass->sums[0] -= taps;
}

/* An adjoint that shares its loads with no template's gradient is faster as a correlation. */
static void sweep_adjoint(const GradientJob *job, StagedDelta delta, Wanted adjoint)
{
    const ptrdiff_t count = job->height * job->width;
    const real *weights = adjoint.factor->data;
    real turned[MAX_TAPS];
    for (ptrdiff_t t = 0; t < count; t++)
        turned[t] = weights[count - 1 - t];
    Stencil stencil = {
        1,      job->height,       job->width, .out = adjoint.gradient, .box = job->tiling.tile,
        MARGIN, {{.taps = turned}}};
    read_from(&stencil, 0, delta.cells + job->height / 2 * delta.stride - MARGIN, delta.stride);
    KERNEL(sweep)(&stencil);
}

INLINE StridedRows rows_at(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (StridedRows){(const real *)address_of(plane, i, j), plane->stride};
}

/*
 * Computes a tile's gradients. The first adjoint shares its passes with the templates' gradients.
 * `rooms` has the buffers for a flat tile, and is NULL for a panel.
 */
INLINE void run_tile(GradientJob *job, StagedDelta delta, real rooms[3][FLAT_TILE_CELLS + LANES])
{
    const GridTile tile = job->tiling.tile;
    TapPass *pass = &job->pass;
    pass->rows = rooms ? 1 : tile.rows;
    pass->cols = rooms ? tile.rows * tile.cols : tile.cols;
    pass->stride = delta.stride;
    pass->ahead = job->prefetches ? job->ahead : NULL;
    pass->fresh = job->tiling.number % TILES_PER_FOLD == 0;
    for (int t = 0; t < job->template_count; t++) {
        const cenn_plane *input = job->templates[t].factor;
        pass->inputs[t] = rooms ? (StridedRows){flat_rows(input, tile.top, tile.rows, rooms[t]), 0}
                                : rows_at(input, tile.top, tile.left);
    }
    const bool may_sweep = !rooms && tile.cols >= LANES && job->sides != CENN_BOUNDARY_ZERO_FLUX;
    const bool fuses = job->adjoint_count && (REGISTERS >= 32 || !may_sweep);
    if (job->template_count && !fuses)
        sum_taps(job, delta);
    for (int a = 0; a < job->adjoint_count; a++) {
        const Wanted adjoint = job->adjoints[a];
        const int inputs = a == 0 && fuses ? job->template_count : 0;
        pass->weights = adjoint.factor->data;
        pass->out = rooms ? (StridedRows){flat_target(adjoint.gradient, tile.top, rooms[2]), 0}
                          : rows_at(adjoint.gradient, tile.top, tile.left);
        if (inputs || !may_sweep)
            run_passes(job, delta, inputs, true);
        else
            sweep_adjoint(job, delta, adjoint);
        if (rooms)
            store_flat_rows(adjoint.gradient, tile.top, tile.rows, rooms[2]);
    }
}

/*
 * Adds the tile's δ to the bias's gradient. A flat tile, or each column of a panel, is summed
 * separately before it is added to the running sums.
 */
INLINE void sum_delta(GradientJob *job, StagedDelta delta, bool flat)
{
    const GridTile tile = job->tiling.tile;
    const real *first = delta.cells + job->height / 2 * delta.stride;
    Sum total = job->tiling.number % TILES_PER_FOLD ? job->sums[0] : (Sum){0};
    const Sum run = flat ? sum_run(first, NULL, tile.rows * tile.cols) : (Sum){0};
    UNROLL
    for (ptrdiff_t part = 0; part < SUM_VECS; part++) {
        if (flat)
            total.parts[part] = vec_add(total.parts[part], run.parts[part]);
        for (ptrdiff_t j = part * LANES; !flat && j < tile.cols; j += SUM_LANES) {
            vec column = vec_splat(0);
            const real *row = first + j, *end = row + tile.rows * PANEL_STRIDE;
            for (; end - row >= (ptrdiff_t)PANEL_ROWS * PANEL_STRIDE;
                 row += (ptrdiff_t)PANEL_ROWS * PANEL_STRIDE) {
                UNROLL
                for (ptrdiff_t i = 0; i < PANEL_ROWS; i++)
                    column = vec_add(column, vec_load(row + i * PANEL_STRIDE));
            }
            for (; row < end; row += PANEL_STRIDE)
                column = vec_add(column, vec_load(row));
            total.parts[part] = vec_add(total.parts[part], vec_keep_first(column, tile.cols - j));
        }
    }
    job->sums[0] = total;
}

/* Adds each sum's lanes into its total. Folding many sums at once keeps all lanes busy. */
NOINLINE void fold_sums(GradientJob *job, bool first)
{
    for (ptrdiff_t s = 0, count; s < job->sum_count; s += count) {
        count = job->sum_count - s > FEW_SUMS ? LANES : FEW_SUMS;
        for (ptrdiff_t spare = job->sum_count; spare < s + count; spare++)
            job->sums[spare] = (Sum){0};
        const vec totals =
            count == LANES ? totals_of(job->sums + s, LANES) : totals_of(job->sums + s, FEW_SUMS);
        vec_store(job->totals + s, first ? totals : vec_add(vec_load(job->totals + s), totals));
    }
}

INLINE void finish_tile(GradientJob *job, StagedDelta delta, real rooms[3][FLAT_TILE_CELLS + LANES])
{
    const Tiling *t = &job->tiling;
    sum_delta(job, delta, rooms != NULL);
    if (t->lone_ends && t->tile.top == 0)
        add_rows_inwards(job, delta, 1);
    if (t->lone_ends && t->tile.top == t->rows - 1)
        add_rows_inwards(job, delta, -1);
    run_tile(job, delta, rooms);
    if (ends_fold(t))
        fold_sums(job, t->number < TILES_PER_FOLD);
}

/* The usual σ, the piecewise-linear one, gets a copy of the staging loops with no switch. */
#define STAGE_DELTA(stage, job, ...)                         \
    do {                                                     \
        Signal signal = (job)->delta;                        \
        signal.kind = SIGNAL_DELTA;                          \
        if (signal.activation.kind == CENN_ACTIVATION_PWL) { \
            signal.activation.kind = CENN_ACTIVATION_PWL;    \
            stage(signal, __VA_ARGS__);                      \
        } else {                                             \
            stage(signal, __VA_ARGS__);                      \
        }                                                    \
    } while (0)

NOINLINE void run_flat(GradientJob *job)
{
    const GridTile *tile = &job->tiling.tile;
    const ptrdiff_t cols = job->tiling.cols, reach = job->height / 2;
    FlatRows flat;
    _Alignas(vec) real rooms[3][FLAT_TILE_CELLS + LANES];
    Shifter shifter = {&flat, 0, cols, {job->sides, 0}, true};
    number_columns(&flat, (job->tiling.most_rows + 2 * reach) * cols, cols);
    while (next_tile(&job->tiling)) {
        const StagedDelta delta = {flat_cells(&flat), tile->rows + 2 * reach, cols, &shifter};
        shifter.count = delta.rows * cols;
        STAGE_DELTA(stage_flat, job, tile->top - reach, tile->top + tile->rows + reach,
                    flat_cells(&flat));
        finish_tile(job, delta, rooms);
    }
}

/*
 * Chooses what this panel prefetches. Each panel of a row takes an equal share of the rows below,
 * so that those are fetched in the order of their addresses. grad and y_next are fetched further
 * down, since δ is staged beyond the tile.
 */
static void look_ahead(GradientJob *job)
{
    const GridTile *tile = &job->tiling.tile;
    const ptrdiff_t i = tile->top + tile->rows, j = tile->left * tile->rows;
    uintptr_t *ahead = job->ahead;
    *ahead++ = address_of(job->delta.plane, i + job->height / 2, j);
    *ahead++ = address_of(job->delta.outputs, i + job->height / 2, j);
    for (int t = 0; t < job->template_count; t++)
        *ahead++ = address_of(job->templates[t].factor, i, j);
    for (int a = 0; a < job->adjoint_count; a++)
        *ahead++ = address_of(job->adjoints[a].gradient, i, j);
    for (; ahead < job->ahead + 2 * (ptrdiff_t)FETCHED_PLANES; ahead++)
        *ahead = ahead == job->ahead + FETCHED_PLANES - 1 ? 0 : job->ahead[0];
}

NOINLINE void run_panels(GradientJob *job)
{
    const GridTile *tile = &job->tiling.tile;
    const ptrdiff_t reach = job->height / 2, stride = PANEL_STRIDE;
    _Alignas(64) real buffer[PANEL_CELLS + LANES];
    job->prefetches =
        job->tiling.rows * job->tiling.cols > CACHED_CELLS && is_compact(job->delta.plane);
    while (next_tile(&job->tiling)) {
        const StagedDelta delta = {buffer + MARGIN, tile->rows + 2 * reach, stride, NULL};
        if (job->prefetches)
            look_ahead(job);
        STAGE_DELTA(stage_panel, job, *tile, reach, delta.cells + reach * stride);
        finish_tile(job, delta, NULL);
    }
}

INLINE void add_term(GradientJob *job, const cenn_plane *weights, const cenn_plane *input,
                     const cenn_plane *weight_gradient, const cenn_plane *input_gradient)
{
    if (input_gradient->data)
        job->adjoints[job->adjoint_count++] = (Wanted){input_gradient, weights};
    if (weight_gradient->data)
        job->templates[job->template_count++] = (Wanted){weight_gradient, input};
}

INLINE bool is_small_job(const GradientJob *job, const cenn_layer *layer)
{
    bool small = is_small(layer, job->delta.outputs) && is_gapless(job->delta.plane) &&
                 layer->boundary.kind == CENN_BOUNDARY_FIXED && job->sides == CENN_BOUNDARY_FIXED;
    for (int t = 0; small && t < 2; t++)
        small = (t >= job->adjoint_count || is_gapless(job->adjoints[t].gradient)) &&
                (t >= job->template_count || is_gapless(job->templates[t].factor));
    return small;
}

INLINE void run_tiles(GradientJob *job, Boundaries boundaries)
{
    job->tiling = before_first_tile(job->delta.plane, boundaries, job->height >> 1);
    job->prefetches = false;
    job->pass.down = -job->width;
    job->pass.across = -1;
    job->pass.sums[0] = job->sums + 1;
    job->pass.sums[1] = job->sums + 1 + job->height * job->width;
    (job->tiling.flat ? run_flat : run_panels)(job);
}

void KERNEL(layer_backward)(const cenn_layer *layer, const cenn_boundary *sides,
                            const cenn_plane *grad, const cenn_plane *y_next, const cenn_plane *y,
                            const cenn_plane *u, cenn_gradients *gradients)
{
    GradientJob job; /* not initialised, since clearing so much would be slow */
    job.delta = (Signal){SIGNAL_DELTA,
                         grad,
                         y_next,
                         layer->activation,
                         {adjoint_boundary(layer->boundary), adjoint_boundary(*sides)}};
    job.sides = sides->kind;
    job.height = rows_of(layer_template(layer));
    job.width = cols_of(layer_template(layer));
    job.adjoint_count = job.template_count = 0;
    add_term(&job, &layer->a, y, &gradients->a, &gradients->y);
    add_term(&job, &layer->b, u, &gradients->b, &gradients->u);
    const ptrdiff_t taps = job.height * job.width, whole = taps & -LANES; /* taps is odd */
    job.sum_count = 1 + job.template_count * taps;

    if (is_small_job(&job, layer)) {
        KERNEL(backward_small)(&job);
        fold_sums(&job, true);
    } else {
        run_tiles(&job, (Boundaries){layer->boundary, *sides});
    }
    gradients->bias = job.totals[0];
    for (int t = 0; t < job.template_count; t++) {
        const real *totals = job.totals + 1 + t * taps;
        real *gradient = job.templates[t].gradient->data;
        for (ptrdiff_t c = 0; c < whole; c += LANES)
            vec_store(gradient + c, loaded_once(vec_load(totals + c)));
        vec_store_first(gradient + whole, taps & (LANES - 1), vec_load(totals + whole));
    }
    if (has_fixed_value(layer->boundary) || has_fixed_value(*sides))
        KERNEL(add_boundary_gradients)(layer, sides, grad, y_next, gradients);
}
