/*
 * How a call lays out its staged tiles, and the list of terms that its template becomes.
 *
 * Lane t of a vector serves output columns 4t to 4t + 3, with a sum for each. The staged planes
 * hold the columns of y and u that lie under those, in one of four layouts:
 *
 *                                  Plane 0       Plane 1       Plane 2   Plane 3
 *     bytes, 4 columns a lane      y0 y1 y2 y3   u0 u1 u2 u3
 *     bytes, 2 columns a lane      y0 y1 u0 u1   y2 y3 u2 u3
 *     halves, 2 columns a lane     y0    y1      y2    y3
 *     halves, 1 column a lane      y0    u0      y1    u1      y2  u2    y3  u3
 *
 * Neighbouring outputs share a load, and differ in their weights. For a row of taps a b c:
 *
 *     first load    y0 y1 y2 y3    · (a b c 0) = output 0    · (0 a b c) = output 1
 *     second load   y2 y3 y4 y5    · (a b c 0) = output 2    · (0 a b c) = output 3
 *
 * Those two loads and two sets of weights are a term. The inner loop knows nothing else of the
 * template or the layout, and so needs no copy for each K.
 */
#ifndef CENN_KERNELS_FIXED_PLAN_H
#define CENN_KERNELS_FIXED_PLAN_H

#include <cenn/kernels.h>

#include "kernels/fixed/table.h"
#include "kernels/isa/bytes.h"

enum {
    MAX_TILE_COLS = 320,
    MIN_TILE_ROWS = 4 * BLOCK_ROWS,
    TILE_BUDGET = 20 << 10, /* bytes of staged planes that leave room in the L1 for the caller's */
    BLOCK_BYTES = BLOCK_ROWS * VECTOR_BYTES,
    PLANE_SLACK = BLOCK_BYTES + 2 * VECTOR_BYTES, /* a last block reads past the last row */
    STAGE_BYTES = 4 * ((MIN_TILE_ROWS + CENN_MAX_K) * (MAX_TILE_COLS + 64) + PLANE_SLACK),
    MAX_TERMS = CENN_MAX_K * (CENN_MAX_K + 1),
    MAX_HALF_WEIGHT = 128 /* 255 times this still fits in a signed half */
};

/* The outputs that a term adds to. */
typedef enum {
    EVEN_AND_ODD,
    EVEN_ONLY,
    ODD_ONLY
} Parity;

typedef struct {
    uint16_t first, second; /* the loads' distances from the block's north-west corner */
    uint32_t even, odd;     /* a lane of weights */
    bool ends_run;          /* the 16-bit sums must be widened after this term */
} Term;

typedef struct {
    bool halves;   /* cells are widened to 16 bits */
    int lane_cols; /* the columns in a lane */
    int planes;
    /*
     * Rows that would leave much of their last vector empty are laid flat: they follow each other
     * closely, and blocks run along them as along one long row.
     */
    bool flat;
    ptrdiff_t tile_rows, tile_cols; /* of outputs */
    ptrdiff_t pitch, plane_bytes;
    uint8_t flip;  /* XORed into cells, to give them the signedness that the ISA multiplies */
    uint32_t bias; /* with the flip's effect taken out */
    int counts[3]; /* by Parity */
    Term terms[3][MAX_TERMS];
} Plan;

/* The staged columns beyond a tile's own. The last two meet only weights of 0. */
INLINE ptrdiff_t margin_of(const FixedLayer *layer)
{
    return layer->template_cols + 1;
}

INLINE void lay_out(Plan *plan, const FixedLayer *layer, ptrdiff_t rows, bool halves)
{
    const bool both = layer->input_count == 2;
    /* For K = 5, 9 and 13, a row of both templates fills one lane fewer if they are interleaved. */
    const bool interleaved = both && layer->template_cols % 4 == 1;
    plan->halves = halves;
    plan->lane_cols = halves ? (both ? 1 : 2) : (interleaved ? 2 : 4);
    plan->planes = layer->input_count * (halves ? 2 : 1);

    ptrdiff_t cols = layer->cols;
    if (cols > MAX_TILE_COLS)
        cols = round_up(divide_up(cols, divide_up(cols, MAX_TILE_COLS)), VECTOR_BYTES);
    const ptrdiff_t flat_pitch = round_up(cols + layer->template_cols - 1, 4);
    plan->flat = 4 * flat_pitch <= 3 * round_up(cols, VECTOR_BYTES);
    plan->pitch = plan->flat ? flat_pitch : round_up(cols + margin_of(layer), VECTOR_BYTES);
    plan->tile_cols = cols;

    const int ghost_rows = layer->template_rows - 1;
    const int fitting = TILE_BUDGET / (plan->planes * (int)plan->pitch) - ghost_rows;
    plan->tile_rows = round_up(min_index(rows, max_index(fitting, MIN_TILE_ROWS)), BLOCK_ROWS);
    plan->plane_bytes =
        round_up((plan->tile_rows + ghost_rows) * plan->pitch, VECTOR_BYTES) + PLANE_SLACK;
}

/* Where the lane that starts at column `col` lies, in the first staged row. */
INLINE ptrdiff_t offset_of(const Plan *plan, int lane_cols, int input, int col)
{
    if (lane_cols == 4)
        return input * plan->plane_bytes + col;
    return col % 4 / lane_cols * plan->plane_bytes + (col - col % 4);
}

/* The weights for a lane whose first column lies under column `col` of the templates' row. */
INLINE uint32_t weights_of(const FixedLayer *layer, bool halves, int lane_cols, int input, int row,
                           int col)
{
    const int bits = halves ? 16 : 8, cols = layer->template_cols;
    uint32_t lane = 0;
    UNROLL
    for (int place = 0; place < 32 / bits; place++) {
        const int8_t *weights = layer->inputs[input + place / lane_cols].weights;
        const int m = col + place % lane_cols;
        if (m >= 0 && m < cols)
            lane |= ((uint32_t)weights[row * cols + m] & ((1U << bits) - 1)) << place * bits;
    }
    return lane;
}

/* The last two arguments repeat the plan's, as constants. Terms with no weight are left out. */
INLINE void list_terms(Plan *plan, const FixedLayer *layer, bool halves, int lane_cols)
{
    int counts[3] = {0};
    for (int input = 0; input < (lane_cols == 4 ? layer->input_count : 1); input++)
        for (int row = 0; row < layer->template_rows; row++)
            for (int col = 0; col <= layer->template_cols; col += lane_cols) {
                const uint32_t even = weights_of(layer, halves, lane_cols, input, row, col);
                const uint32_t odd = weights_of(layer, halves, lane_cols, input, row, col - 1);
                if (!even && !odd)
                    continue;
                const ptrdiff_t line = row * plan->pitch;
                const Parity parity = !halves || (even && odd) ? EVEN_AND_ODD
                                      : even                   ? EVEN_ONLY
                                                               : ODD_ONLY;
                plan->terms[parity][counts[parity]++] = (Term){
                    (uint16_t)(line + offset_of(plan, lane_cols, input, col)),
                    (uint16_t)(line + offset_of(plan, lane_cols, input, col + 2)), even, odd, true};
            }
    memcpy(plan->counts, counts, sizeof counts);
}

/*
 * A 16-bit sum cannot overflow while its positive weights add up to MAX_HALF_WEIGHT at most, and so
 * do its negative ones. A term has four such sums, so these are eight totals, in 16-bit fields.
 */
typedef struct {
    uint64_t positive, negative;
} Totals;

#define EACH_FIELD UINT64_C(0x0001000100010001)

INLINE Totals add_term(Totals totals, const Term *term)
{
    const uint64_t weights = (uint64_t)term->odd << 32 | term->even;
    for (int byte = 0; byte < 2; byte++) {
        const uint64_t fields = weights >> 8 * byte & 0xff * EACH_FIELD;
        const uint64_t signs = fields >> 7 & EACH_FIELD, negative = 0xff * signs;
        totals.positive += fields & ~negative;
        totals.negative += (~fields & negative) + signs;
    }
    return totals;
}

INLINE bool may_overflow(Totals totals)
{
    const uint64_t headroom = (INT16_MAX - MAX_HALF_WEIGHT) * EACH_FIELD;
    return ((totals.positive + headroom) | (totals.negative + headroom)) & 0x8000 * EACH_FIELD;
}

/* Joins the terms into runs with 16-bit sums. False if that cannot be done, or would not pay. */
INLINE bool form_runs(Plan *plan, const FixedLayer *layer)
{
    Term *terms = plan->terms[EVEN_AND_ODD];
    const int count = plan->counts[EVEN_AND_ODD];
    Totals run = {0, 0};
    int runs = 0;
    for (int t = 0; t < count; t++) {
        run = add_term(run, &terms[t]);
        if (t > 0 && !may_overflow(run)) {
            terms[t - 1].ends_run = false;
            continue;
        }
        run = add_term((Totals){0, 0}, &terms[t]);
        if (may_overflow(run))
            return false;
        runs++;
    }
    /* Widening a run costs as much as a term, and halves take a term for every two weights. */
    const int pairs_a_row = (layer->input_count * layer->template_cols + 1) / 2;
    return count + runs <= layer->template_rows * pairs_a_row + 1;
}

INLINE void make_plan(Plan *plan, const FixedLayer *layer, ptrdiff_t rows)
{
    plan->flip = layer->is_signed == SIGNED_CELLS ? 0 : 0x80;
    int total = 0;
    for (int n = 0; plan->flip && n < layer->input_count; n++)
        for (int t = 0; t < layer->template_rows * layer->template_cols; t++)
            total += layer->inputs[n].weights[t];
    plan->bias = (uint32_t)layer->bias + (uint32_t)(total * (SIGNED_CELLS ? 128 : -128));

    if (HAVE_DOT || HAVE_HALF_PAIRS) {
        lay_out(plan, layer, rows, false);
        if (plan->lane_cols == 4)
            list_terms(plan, layer, false, 4);
        else
            list_terms(plan, layer, false, 2);
        if (HAVE_DOT || form_runs(plan, layer))
            return;
    }
    lay_out(plan, layer, rows, true);
    if (plan->lane_cols == 2)
        list_terms(plan, layer, true, 2);
    else
        list_terms(plan, layer, true, 1);
}

#endif
