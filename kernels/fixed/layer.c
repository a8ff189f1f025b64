/* The 8-bit layer: each tile is staged, and then summed in blocks that have no edge cases. */
#include "kernels/fixed/stage.h"

enum {
    CACHE_LINE = 64,
    CACHED_CELLS = 1 << 18 /* a larger grid is unlikely to be in the L2 */
};

/* A block is a vector of outputs in each of BLOCK_ROWS rows. */
typedef Lanes Sums[BLOCK_ROWS][4];

typedef Lanes MultiplyAdd(Lanes sum, Lanes cells, Lanes weights);

INLINE void fill(Sums sums, Lanes value)
{
    UNROLL
    for (int s = 0; s < 4 * BLOCK_ROWS; s++)
        sums[s / 4][s % 4] = value;
}

INLINE void apply_term(Sums sums, MultiplyAdd *multiply_add, Parity parity, const Term *term,
                       const uint8_t *const *rows)
{
    const Lanes even = splat(term->even), odd = splat(term->odd);
    UNROLL
    for (int r = 0; r < BLOCK_ROWS; r++) {
        UNROLL
        for (int p = 0; p < 4; p += 2) {
            const Lanes cells = load(rows[r] + (p ? term->second : term->first));
            if (parity != ODD_ONLY)
                sums[r][p] = multiply_add(sums[r][p], cells, even);
            if (parity != EVEN_ONLY)
                sums[r][p + 1] = multiply_add(sums[r][p + 1], cells, odd);
        }
    }
}

INLINE void apply_terms(Sums sums, MultiplyAdd *multiply_add, Parity parity, const Plan *plan,
                        const uint8_t *const *rows)
{
    const Term *term = plan->terms[parity], *end = term + plan->counts[parity];
    for (; term < end; term++)
        apply_term(sums, multiply_add, parity, term, rows);
}

#if HAVE_HALF_PAIRS
INLINE void apply_runs(Sums sums, const Plan *plan, const uint8_t *const *rows)
{
    const Term *term = plan->terms[EVEN_AND_ODD], *end = term + plan->counts[EVEN_AND_ODD];
    while (term < end) {
        Sums halves;
        fill(halves, splat(0));
        do
            apply_term(halves, add_half_pairs, EVEN_AND_ODD, term, rows);
        while (!term++->ends_run);
        UNROLL
        for (int s = 0; s < 4 * BLOCK_ROWS; s++)
            sums[s / 4][s % 4] =
                add_pairs(sums[s / 4][s % 4], halves[s / 4][s % 4], splat(0x00010001));
    }
}
#endif

INLINE void sum_block(Sums sums, const Plan *plan, bool halves, const uint8_t *const *rows)
{
    fill(sums, splat(plan->bias));
#if HAVE_DOT
    (void)halves;
    apply_terms(sums, add_quads, EVEN_AND_ODD, plan, rows);
#else
    if (halves) {
        apply_terms(sums, add_pairs, EVEN_AND_ODD, plan, rows);
        apply_terms(sums, add_pairs, EVEN_ONLY, plan, rows);
        apply_terms(sums, add_pairs, ODD_ONLY, plan, rows);
    }
#if HAVE_HALF_PAIRS
    if (!halves)
        apply_runs(sums, plan, rows);
#endif
#endif
}

INLINE void store_block(Sums sums, int shift, bool is_signed, uint8_t *to, ptrdiff_t stride,
                        ptrdiff_t rows, ptrdiff_t cols)
{
    Lanes cells[BLOCK_ROWS];
    UNROLL
    for (int r = 0; r < BLOCK_ROWS; r++)
        cells[r] = narrow(sums[r], shift, is_signed);
    if (rows >= BLOCK_ROWS && cols >= VECTOR_BYTES) {
        UNROLL
        for (int r = 0; r < BLOCK_ROWS; r++)
            store(to + r * stride, cells[r]);
        return;
    }
    UNROLL
    for (int r = 0; r < BLOCK_ROWS; r++) {
        if (r < rows && cols >= VECTOR_BYTES)
            store(to + r * stride, cells[r]);
        else if (r < rows)
            store_few(to + r * stride, cells[r], cols);
    }
}

/* Up to BLOCK_ROWS rows of outputs, from the staged planes. */
INLINE void sum_strip(const FixedLayer *layer, const Plan *plan, bool halves, Rows strip,
                      ptrdiff_t cols)
{
    for (ptrdiff_t j = 0; j < cols; j += VECTOR_BYTES) {
        const uint8_t *rows[BLOCK_ROWS];
        UNROLL
        for (int r = 0; r < BLOCK_ROWS; r++) {
            rows[r] = r ? rows[r - 1] + strip.from_stride : strip.from + j;
            __asm__("" : "+r"(rows[r])); /* or each load's address takes an addition of its own */
        }
        Sums sums;
        sum_block(sums, plan, halves, rows);
        if (layer->is_signed)
            store_block(sums, layer->shift, true, strip.to + j, strip.to_stride, strip.count,
                        cols - j);
        else
            store_block(sums, layer->shift, false, strip.to + j, strip.to_stride, strip.count,
                        cols - j);
    }
}

/* Staging a tile does no arithmetic to hide a wait, so the tile below is fetched during the sums.
 */
NOINLINE void prefetch_below(const FixedLayer *layer, const Tile *tile, ptrdiff_t strip_top)
{
    const ptrdiff_t top = tile->top + tile->rows + layer->template_rows / 2 + strip_top;
    const FixedInput out = {layer->out, layer->out_stride, layer->out_pitch, NULL};
    for (int n = 0; n <= layer->input_count; n++) {
        const FixedInput *plane = n < layer->input_count ? &layer->inputs[n] : &out;
        for (ptrdiff_t i = top; i < min_index(top + BLOCK_ROWS, layer->rows); i++) {
            const uint8_t *row = plane->cells + tile->grid * plane->pitch + i * plane->stride;
            for (ptrdiff_t j = tile->left; j < tile->left + tile->cols; j += CACHE_LINE)
                __builtin_prefetch(row + j, 0, 2);
        }
    }
    __asm__ volatile(""); /* or gcc takes the function for one with no effect, and drops the call */
}

/* `tile` is NULL if the rows are not the caller's. */
INLINE void sum_rows_as(const FixedLayer *layer, const Plan *plan, bool halves, const Tile *tile,
                        Rows rows, ptrdiff_t cols)
{
    const bool prefetch = tile && layer->rows * layer->cols > CACHED_CELLS;
    for (ptrdiff_t i = 0; i < rows.count; i += BLOCK_ROWS) {
        if (prefetch)
            prefetch_below(layer, tile, i);
        const Rows strip = {rows.to + i * rows.to_stride, rows.from + i * rows.from_stride,
                            rows.to_stride, rows.from_stride, rows.count - i};
        sum_strip(layer, plan, halves, strip, cols);
    }
}

/* Out of line, so that the blocks have all the registers. */
NOINLINE void sum_rows(const FixedLayer *layer, const Plan *plan, const Tile *tile,
                       const Rows *rows, ptrdiff_t cols)
{
    if (HAVE_HALF_PAIRS && !plan->halves)
        sum_rows_as(layer, plan, false, tile, *rows, cols);
    else
        sum_rows_as(layer, plan, !HAVE_DOT, tile, *rows, cols);
}

INLINE void sum_tile(const FixedLayer *layer, const Plan *plan, const Tile *tile, uint8_t *planes)
{
    uint8_t *out = layer->out + tile->grid * layer->out_pitch;
    Rows rows = {out + tile->top * layer->out_stride + tile->left, planes, layer->out_stride,
                 plan->pitch, tile->rows};
    if (!plan->flat) {
        sum_rows(layer, plan, tile, &rows, tile->cols);
        return;
    }
    /* Each vector of the long row counts as a row. The outputs go through one more plane. */
    uint8_t *outputs = planes + plan->planes * plan->plane_bytes;
    const ptrdiff_t vectors = divide_up(tile->rows * plan->pitch, VECTOR_BYTES);
    sum_rows(layer, plan, NULL, &(Rows){outputs, planes, VECTOR_BYTES, VECTOR_BYTES, vectors},
             VECTOR_BYTES);
    rows.from = outputs;
    copy_rows(rows, tile->cols, 0);
}

static void fixed_layer(const FixedLayer *layer, ptrdiff_t first, ptrdiff_t end)
{
    _Alignas(CACHE_LINE) uint8_t planes[STAGE_BYTES];
    Plan plan;
    make_plan(&plan, layer, min_index(layer->rows, end - first));
    bool has_ghosts = false;
    for (ptrdiff_t grid = first ? first / layer->rows : 0; grid * layer->rows < end; grid++) {
        const ptrdiff_t top = max_index(first - grid * layer->rows, 0);
        const ptrdiff_t bottom = min_index(end - grid * layer->rows, layer->rows);
        for (ptrdiff_t i = top; i < bottom; i += plan.tile_rows)
            for (ptrdiff_t j = 0; j < layer->cols; j += plan.tile_cols) {
                const Tile tile = {grid, i, j, min_index(plan.tile_rows, bottom - i),
                                   min_index(plan.tile_cols, layer->cols - j)};
                const bool keeps = keeps_ghosts(layer, &plan, &tile);
                if (has_ghosts && keeps)
                    stage_cells_alone(layer, &plan, &tile, planes);
                else
                    stage_tile(layer, &plan, &tile, planes);
                has_ghosts = keeps;
                sum_tile(layer, &plan, &tile, planes);
            }
    }
}

INLINE Lanes add_fastest(Lanes sum, Lanes ones)
{
#if HAVE_DOT
    return add_quads(sum, ones, ones);
#elif HAVE_HALF_PAIRS
    return add_half_pairs(sum, ones, ones);
#else
    __asm__ volatile("" : "+w"(ones)); /* or NEON's product is formed once, outside the loop */
    return add_pairs(sum, ones, ones);
#endif
}

/* Each multiply-add adds 1 to its lane for each of its products, so the sums count them. */
static double fixed_peak(size_t rounds)
{
    enum {
        CHAINS = 4 * BLOCK_ROWS,
        RUN = 1 << 12 /* rounds that cannot overflow a 16-bit sum */
    };
    volatile uint32_t zero = 0, unit = HAVE_DOT || HAVE_HALF_PAIRS ? 0x01010101 : 0x00010001;
    double products = 0;
    for (size_t done = 0; done < rounds; done += RUN) {
        Lanes chains[CHAINS], ones = splat(unit);
        UNROLL
        for (int c = 0; c < CHAINS; c++)
            chains[c] = splat(zero);
        for (size_t left = rounds - done < RUN ? rounds - done : RUN; left > 0; left--) {
            UNROLL
            for (int c = 0; c < CHAINS; c++)
                chains[c] = add_fastest(chains[c], ones);
        }
        UNROLL
        for (int c = 0; c < CHAINS; c++)
            products += (chains[c][0] & 0xffff) + (chains[c][0] >> 16);
    }
    return 2 * products * VECTOR_BYTES / 4;
}

const FixedKernels FIXED_KERNELS(VARIANT) = {fixed_layer, fixed_peak};
