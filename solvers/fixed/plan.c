#include "solvers/fixed/plan.h"

#include <string.h>

enum {
    MAX_TILE_COLS = 320,
    MIN_TILE_BLOCKS = 4, /* the least height of a tile, in blocks */
    /* Bytes for the staged planes, which leaves room in L1 for the caller's. */
    TILE_BUDGET = 20 << 10,
    PLANE_SLACK = 6 * 64, /* the last block of flat rows reads this far past their end */
    PADDED_COLS = 24,
    MAX_HALF_WEIGHT = 128 /* 255 times this still fits in an int16 */
};

_Static_assert(4 * ((4 * MIN_TILE_BLOCKS + CENN_MAX_K) * (MAX_TILE_COLS + 64) + PLANE_SLACK) <=
                   STAGE_BYTES,
               "the largest tile of halves fits, in blocks of four rows of 64 bytes");

/* Rounds up to a power of two, `unit`. It saves a small call several divisions. */
static int aligned_up(int count, int unit)
{
    return (count + unit - 1) & -unit;
}

static void lay_out(FixedPlan *plan, const FixedLayer *layer, const FixedTraits *traits,
                    bool halves)
{
    const bool both = layer->input_count == 2;
    /* For K = 5, 9 and 13, a row of both templates fills one lane fewer if they are interleaved. */
    const bool interleaved = both && layer->template_cols % 4 == 1;
    plan->halves = halves;
    plan->lane_cols = halves ? (both ? 1 : 2) : (interleaved ? 2 : 4);
    plan->planes = layer->input_count * (halves ? 2 : 1);

    const int vector = traits->vector_bytes, block = traits->block_rows;
    const ptrdiff_t tiles = divide_up(layer->cols, MAX_TILE_COLS);
    const int cols =
        tiles == 1 ? (int)layer->cols : aligned_up((int)divide_up(layer->cols, tiles), vector);
    const int flat_pitch = aligned_up(cols + layer->template_cols - 1, 4);
    plan->flat = 4 * flat_pitch <= 3 * aligned_up(cols, vector);
    plan->depth =
        !plan->flat && layer->template_rows <= traits->max_depth ? layer->template_rows : 1;
    const int pitch = plan->flat ? flat_pitch : aligned_up(cols + layer->template_cols + 1, vector);

    const int ghost_rows = layer->template_rows - 1;
    const int fitting = TILE_BUDGET / (plan->planes * pitch) - ghost_rows;
    const int wanted =
        (int)min_index(layer->rows, max_index(fitting, (ptrdiff_t)MIN_TILE_BLOCKS * block));
    const int rows = (wanted + block - 1) / block * block;
    plan->tile_rows = rows;
    plan->tile_cols = cols;
    plan->pitch = pitch;
    plan->plane_bytes = aligned_up((rows + ghost_rows) * pitch, vector) + PLANE_SLACK;
}

/* The offset, in the first staged row, of the lane that starts at column `col`. */
static inline ptrdiff_t offset_of(const FixedPlan *plan, int lane_cols, int input, int col)
{
    if (lane_cols == 4)
        return input * plan->plane_bytes + col;
    return col % 4 / lane_cols * plan->plane_bytes + (col - col % 4);
}

/* The templates, side by side, with a 0 before each row and more after it. */
typedef struct {
    int8_t rows[CENN_MAX_K][2 * PADDED_COLS];
} Padded;

/* Returns the sum of the weights. */
static inline int pad_templates(const FixedLayer *layer, Padded *padded)
{
    const int rows = layer->template_rows, cols = layer->template_cols;
    int total = 0;
    for (int n = 0; n < layer->input_count; n++) {
        const int8_t *weight = layer->inputs[n].weights;
        for (int l = 0; l < rows; l++) {
            int8_t *row = memset(padded->rows[l] + n * PADDED_COLS, 0, PADDED_COLS);
            for (int m = 0; m < cols; m++, weight++) {
                row[m + 1] = *weight;
                total += *weight;
            }
        }
    }
    return total;
}

/* Packs half a lane: one weight as 16 bits, or two as bytes. */
static inline uint32_t half_of(const int8_t *weights, bool halves)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.*): it loses track of which rows were padded */
    return halves ? (uint16_t)weights[0] : (uint8_t)weights[0] | (uint32_t)(uint8_t)weights[1] << 8;
}

/* The weights for a lane whose first cell lies under `first`, in a row of the padded templates. */
static inline uint32_t weights_of(const int8_t *first, bool halves, int lane_cols)
{
    const int half_cols = halves ? 1 : 2;
    const int8_t *second = first + (lane_cols == half_cols ? PADDED_COLS : half_cols);
    return half_of(first, halves) | half_of(second, halves) << 16;
}

/* The last two arguments repeat the plan's fields, so that inlining makes them constants. */
static inline void list_terms(FixedPlan *plan, const FixedLayer *layer, const Padded *padded,
                              bool halves, int lane_cols)
{
    FixedTerm *next[3] = {plan->terms[0], plan->terms[1], plan->terms[2]};
    const int rows = layer->template_rows, pitch = (int)plan->pitch;
    const bool skips_zeros = plan->depth == 1;
    for (int input = 0; input < (lane_cols == 4 ? layer->input_count : 1); input++)
        for (int col = 0; col <= layer->template_cols; col += lane_cols) {
            const int first = (int)offset_of(plan, lane_cols, input, col);
            const int second = (int)offset_of(plan, lane_cols, input, col + 2);
            for (int l = 0; l < rows; l++) {
                const int8_t *weights = padded->rows[l] + input * PADDED_COLS + col + 1;
                const FixedTerm term = {(uint16_t)(first + l * pitch),
                                        (uint16_t)(second + l * pitch),
                                        weights_of(weights, halves, lane_cols),
                                        weights_of(weights - 1, halves, lane_cols), true};
                if (skips_zeros && !term.even && !term.odd)
                    continue;
                if (!halves || (term.even && term.odd))
                    *next[EVEN_AND_ODD]++ = term;
                else if (term.even)
                    *next[EVEN_ONLY]++ = term;
                else
                    *next[ODD_ONLY]++ = term;
            }
        }
    memcpy(plan->ends, next, sizeof next);
}

/*
 * A 16-bit sum cannot overflow if its positive weights add up to at most MAX_HALF_WEIGHT, and its
 * negative weights do too. A term has four such sums, so each word here holds four 16-bit totals.
 */
typedef struct {
    uint64_t positive, negative;
} WeightTotals;

#define EACH_FIELD UINT64_C(0x0001000100010001)

static inline WeightTotals add_term(WeightTotals totals, const FixedTerm *term)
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

static inline bool may_overflow(WeightTotals totals)
{
    const uint64_t headroom = (INT16_MAX - MAX_HALF_WEIGHT) * EACH_FIELD;
    return ((totals.positive + headroom) | (totals.negative + headroom)) & 0x8000 * EACH_FIELD;
}

/* Joins the terms into runs with 16-bit sums. False if that is impossible, or would be slower. */
static inline bool form_runs(FixedPlan *plan, const FixedLayer *layer)
{
    FixedTerm *terms = plan->terms[EVEN_AND_ODD];
    const int count = (int)(plan->ends[EVEN_AND_ODD] - terms);
    WeightTotals run = {0, 0};
    int runs = 0;
    for (int t = 0; t < count; t++) {
        run = add_term(run, &terms[t]);
        if (t > 0 && !may_overflow(run)) {
            terms[t - 1].ends_run = false;
            continue;
        }
        run = add_term((WeightTotals){0, 0}, &terms[t]);
        if (may_overflow(run))
            return false;
        runs++;
    }
    /*
     * Widening a run costs as much as a term. The alternative needs a term for every two weights.
     */
    const int pairs_a_row = (layer->input_count * layer->template_cols + 1) / 2;
    return count + runs <= layer->template_rows * pairs_a_row + 1;
}

/* This is flattened, so that list_terms is compiled separately for each layout. */
__attribute__((flatten)) void cenn_fixed_plan(FixedPlan *plan, const FixedLayer *layer,
                                              const FixedTraits *traits)
{
    if (!traits->vector_bytes)
        return;
    Padded padded;
    const int total = pad_templates(layer, &padded), added = traits->signed_cells ? -128 : 128;
    plan->flip = layer->is_signed == traits->signed_cells ? 0 : 0x80;
    plan->bias = (uint32_t)layer->bias - (uint32_t)(plan->flip ? added * total : 0);

    if (traits->has_dot || traits->has_half_pairs) {
        lay_out(plan, layer, traits, false);
        if (plan->lane_cols == 4)
            list_terms(plan, layer, &padded, false, 4);
        else
            list_terms(plan, layer, &padded, false, 2);
        if (traits->has_dot || form_runs(plan, layer))
            return;
    }
    lay_out(plan, layer, traits, true);
    if (plan->lane_cols == 2)
        list_terms(plan, layer, &padded, true, 2);
    else
        list_terms(plan, layer, &padded, true, 1);
}
