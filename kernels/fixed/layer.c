/*
 * The 8-bit layer. Each tile of the inputs is first copied to the stack together with its boundary
 * (stage.h), so the blocks that then sum it need no special case for the edges.
 */
#include "kernels/fixed/stage.h"

enum {
    CACHE_LINE = 64,
    CACHED_CELLS = 1 << 18 /* a larger grid is unlikely to be in the L2 cache */
};

/* A block is a vector of outputs in each of BLOCK_ROWS rows. */
typedef ByteVec Sums[BLOCK_ROWS][4];

typedef ByteVec MultiplyAdd(ByteVec sum, ByteVec cells, ByteVec weights);

INLINE void fill(Sums sums, ByteVec value)
{
    UNROLL
    for (int s = 0; s < 4 * BLOCK_ROWS; s++)
        sums[s / 4][s % 4] = value;
}

/* Where a block's rows start in the staged planes. */
typedef struct {
    const uint8_t *rows[BLOCK_ROWS];
    ptrdiff_t pitch;
} Window;

/* Hides from gcc how an address was computed. It would otherwise redo that for every load. */
INLINE const uint8_t *in_register(const uint8_t *address)
{
    __asm__("" : "+r"(address));
    return address;
}

INLINE Window window_at(const uint8_t *corner, ptrdiff_t pitch)
{
    Window window = {.pitch = pitch};
    UNROLL
    for (int r = 0; r < BLOCK_ROWS; r++)
        window.rows[r] = in_register(r ? window.rows[r - 1] + pitch : corner);
    return window;
}

/*
 * Applies `depth` terms from consecutive rows of the template. Each row of cells is loaded once,
 * for all the rows of the block that see it.
 */
INLINE void apply_term(Sums sums, MultiplyAdd *multiply_add, Parity parity, int depth,
                       const FixedTerm *terms, Window window)
{
    UNROLL
    for (int p = 0; p < 4; p += 2) {
        const ptrdiff_t offset = p ? terms->second : terms->first;
        const uint8_t *column = in_register(window.rows[0] + offset);
        UNROLL
        for (int i = 0; i < BLOCK_ROWS + depth - 1; i++) {
            const ByteVec cells =
                load(depth == 1 ? window.rows[i] + offset : column + i * window.pitch);
            UNROLL
            for (int r = 0; r < BLOCK_ROWS; r++) {
                const bool sees = i - r >= 0 && i - r < depth;
                if (sees && parity != ODD_ONLY)
                    sums[r][p] = multiply_add(sums[r][p], cells, splat(terms[i - r].even));
                if (sees && parity != EVEN_ONLY)
                    sums[r][p + 1] = multiply_add(sums[r][p + 1], cells, splat(terms[i - r].odd));
            }
        }
    }
}

INLINE void apply_terms(Sums sums, MultiplyAdd *multiply_add, Parity parity, int depth,
                        const FixedPlan *plan, Window window)
{
    for (const FixedTerm *term = plan->terms[parity]; term < plan->ends[parity]; term += depth)
        apply_term(sums, multiply_add, parity, depth, term, window);
}

#if HAVE_HALF_PAIRS
INLINE void apply_runs(Sums sums, const FixedPlan *plan, Window window)
{
    for (const FixedTerm *term = plan->terms[EVEN_AND_ODD]; term < plan->ends[EVEN_AND_ODD];) {
        Sums halves;
        fill(halves, splat(0));
        do
            apply_term(halves, add_half_pairs, EVEN_AND_ODD, 1, term, window);
        while (!term++->ends_run);
        UNROLL
        for (int s = 0; s < 4 * BLOCK_ROWS; s++)
            sums[s / 4][s % 4] =
                add_pairs(sums[s / 4][s % 4], halves[s / 4][s % 4], splat(0x00010001));
    }
}
#endif

INLINE void sum_block(Sums sums, const FixedPlan *plan, bool halves, int depth, Window window)
{
    fill(sums, splat(plan->bias));
#if HAVE_DOT
    (void)halves;
    apply_terms(sums, add_quads, EVEN_AND_ODD, depth, plan, window);
#else
    if (halves) {
        apply_terms(sums, add_pairs, EVEN_AND_ODD, depth, plan, window);
        apply_terms(sums, add_pairs, EVEN_ONLY, depth, plan, window);
        apply_terms(sums, add_pairs, ODD_ONLY, depth, plan, window);
    }
#if HAVE_HALF_PAIRS
    if (!halves)
        apply_runs(sums, plan, window);
#endif
#endif
}

INLINE void store_block(Sums sums, int shift, bool is_signed, uint8_t *to, ptrdiff_t stride,
                        ptrdiff_t rows, ptrdiff_t cols)
{
    ByteVec cells[BLOCK_ROWS];
    UNROLL
    for (int r = 0; r < BLOCK_ROWS; r++)
        cells[r] = narrow(sums[r], shift, is_signed);
    if (__builtin_expect(rows >= BLOCK_ROWS && cols >= VECTOR_BYTES, 1)) {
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

/* Staging would stall on every cache miss, so the next tile is prefetched during the sums. */
NOINLINE void prefetch_strip(const FixedLayer *layer, const FixedTile *tile, ptrdiff_t strip_top)
{
    const ptrdiff_t top = tile->top + layer->template_rows / 2 + strip_top;
    const FixedInput out = {layer->out, layer->out_stride, layer->out_pitch, NULL};
    for (int n = 0; n <= layer->input_count; n++) {
        const FixedInput *plane = n < layer->input_count ? &layer->inputs[n] : &out;
        for (ptrdiff_t i = top; i < min_index(top + BLOCK_ROWS, layer->rows); i++) {
            const uint8_t *row = plane->cells + tile->grid * plane->pitch + i * plane->stride;
            for (ptrdiff_t j = tile->left; j < tile->left + tile->cols; j += CACHE_LINE)
                __builtin_prefetch(row + j, 0, 2);
        }
    }
    /* Without this, gcc decides that the function has no effect, and drops the call. */
    __asm__ volatile("");
}

/* A single loop covers all the blocks, since an inner loop for each row is slow on narrow grids. */
INLINE void sum_blocks(const FixedLayer *layer, const FixedPlan *plan, bool halves, int depth,
                       const FixedTile *tile, const FixedTile *next, ByteRows rows)
{
    const ptrdiff_t cols = plan->flat ? VECTOR_BYTES : tile->cols;
    for (ptrdiff_t j = 0; rows.count > 0;) {
        if (__builtin_expect(next != NULL, 0) && j == 0)
            prefetch_strip(layer, next, tile->rows - rows.count);
        Sums sums;
        sum_block(sums, plan, halves, depth, window_at(rows.from + j, rows.from_stride));
        store_block(sums, layer->shift, layer->is_signed, rows.to + j, rows.to_stride, rows.count,
                    cols - j);
        j += VECTOR_BYTES;
        if (j >= cols) {
            j = 0;
            rows.count -= BLOCK_ROWS;
            rows.from += BLOCK_ROWS * rows.from_stride;
            rows.to += rows.count > 0 ? BLOCK_ROWS * rows.to_stride : 0;
        }
    }
}

/* Out of line, so that the blocks have all the registers. */
NOINLINE void sum_rows(const FixedLayer *layer, const FixedPlan *plan, const FixedTile *tile,
                       const FixedTile *next, const ByteRows *rows)
{
    if (MAX_DEPTH >= 3 && plan->depth == 3)
        sum_blocks(layer, plan, false, 3, tile, next, *rows);
    else if (MAX_DEPTH >= 5 && plan->depth == 5)
        sum_blocks(layer, plan, false, 5, tile, next, *rows);
    else if (MAX_DEPTH >= 7 && plan->depth == 7)
        sum_blocks(layer, plan, false, 7, tile, next, *rows);
    else if (HAVE_HALF_PAIRS && !plan->halves)
        sum_blocks(layer, plan, false, 1, tile, next, *rows);
    else
        sum_blocks(layer, plan, !HAVE_DOT, 1, tile, next, *rows);
}

/* `next` is the tile to prefetch, or NULL. */
INLINE void sum_tile(const FixedLayer *layer, const FixedPlan *plan, const FixedTile *tile,
                     const FixedTile *next, uint8_t *planes)
{
    uint8_t *out = layer->out + tile->grid * layer->out_pitch;
    ByteRows rows = {out + tile->top * layer->out_stride + tile->left, planes, layer->out_stride,
                     plan->pitch, tile->rows};
    /* With flat rows, each vector counts as a row, and the outputs go to a spare plane first. */
    uint8_t *outputs = planes + plan->planes * plan->plane_bytes;
    const ptrdiff_t vectors = divide_up(tile->rows * plan->pitch, VECTOR_BYTES);
    const ByteRows flat = {outputs, planes, VECTOR_BYTES, VECTOR_BYTES, vectors};
    sum_rows(layer, plan, tile, next, plan->flat ? &flat : &rows);
    rows.from = outputs;
    if (plan->flat)
        copy_rows(&rows, tile->cols, 0);
}

/* `row` and `end` count rows through all grids of the batch. Past the end, the tile has no rows. */
INLINE FixedTile tile_at(const FixedLayer *layer, const FixedPlan *plan, ptrdiff_t row,
                         ptrdiff_t left, ptrdiff_t end)
{
    const ptrdiff_t grid = row < layer->rows ? 0 : row / layer->rows,
                    top = row - grid * layer->rows;
    return (FixedTile){grid,
                       top,
                       left,
                       min_index(plan->tile_rows, min_index(layer->rows - top, end - row)),
                       min_index(plan->tile_cols, layer->cols - left),
                       false};
}

static void fixed_layer(const FixedLayer *layer, const FixedPlan *plan, ptrdiff_t row,
                        ptrdiff_t end)
{
    _Alignas(CACHE_LINE) uint8_t planes[STAGE_BYTES];
    const bool prefetch = !plan->flat && (end - row) * layer->cols > CACHED_CELLS;
    for (FixedTile tile = tile_at(layer, plan, row, 0, end), next; tile.rows > 0; tile = next) {
        const ptrdiff_t left = tile.left + tile.cols < layer->cols ? tile.left + tile.cols : 0;
        row += left ? 0 : tile.rows;
        next = tile_at(layer, plan, row, left, end);
        next.is_like_last =
            tile.rows == layer->rows && tile.cols == layer->cols && next.rows == tile.rows;
        stage_tile(layer, plan, &tile, planes);
        sum_tile(layer, plan, &tile, prefetch && next.rows ? &next : NULL, planes);
    }
}

INLINE ByteVec add_fastest(ByteVec sum, ByteVec ones)
{
#if HAVE_DOT
    return add_quads(sum, ones, ones);
#elif HAVE_HALF_PAIRS
    return add_half_pairs(sum, ones, ones);
#else
    /* Without this, the compiler computes NEON's product once, outside the loop. */
    __asm__ volatile("" : "+w"(ones));
    return add_pairs(sum, ones, ones);
#endif
}

/* Every product is 1, so at the end the sums say how many products were really computed. */
static double fixed_peak(size_t rounds)
{
    enum {
        CHAINS = 4 * BLOCK_ROWS,
        RUN = 1 << 12 /* this many rounds cannot overflow a 16-bit sum */
    };
    volatile uint32_t zero = 0, unit = HAVE_DOT || HAVE_HALF_PAIRS ? 0x01010101 : 0x00010001;
    double products = 0;
    for (size_t done = 0; done < rounds; done += RUN) {
        ByteVec chains[CHAINS], ones = splat(unit);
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

const FixedKernels FIXED_KERNELS(VARIANT) = {
    fixed_layer,
    fixed_peak,
    {VECTOR_BYTES, BLOCK_ROWS, MAX_DEPTH, SIGNED_CELLS, HAVE_DOT, HAVE_HALF_PAIRS}};
