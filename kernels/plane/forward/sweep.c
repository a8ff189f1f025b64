/*
 * Covers a box of the output with blocks, one band of rows at a time. The last block of a band, and
 * the last band, are moved back to fit, and so overlap their neighbours. There are three shapes:
 *
 *   block   rows × vectors   used
 *   tall    up to 16 × 1     anywhere; it loads each input least often
 *   wide    a few × a few    away from the edges, when long rows suit the cache better
 *   line    1 × 8            away from the sides, in a grid with too few rows for wide blocks
 */
#include "kernels/plane/forward/window.h"

enum {
    WIDE_ROWS = 4,
    WIDE_VECS = sizeof(vec) > 16 ? 2 : 4,
    LINE_VECS = 8,
    CROWDED_STEP = 2048
};

INLINE vec less_state(vec sum, vec state, vec unused)
{
    (void)unused;
    return vec_sub(sum, state);
}

/* What the blocks of a band share. It is computed once, as doing so for each block would show. */
typedef struct {
    StencilSource sources[MAX_TERMS]; /* these start at the row that the band's top taps see */
    const StencilSource *end;
    /* These start at the band's first cell. Only a derivative has the last two. */
    cenn_plane out, drive, state;
    uintptr_t ahead[3]; /* see fetch_ahead */
} BandJob;

INLINE void store_results(StencilResult result, const Stencil *stencil, const BandJob *job,
                          PlaneBlock block, const vec sums[], bool streams)
{
    if (result == RESULT_OUTPUT)
        store_outputs(block, &job->out, sums, stencil->slope, streams);
    else if (result == RESULT_SUM)
        store_block_through(block, &job->out, sums, (Finish){unchanged, .streams = streams});
    else
        store_block_through(block, &job->out, sums, (Finish){less_state, &job->state, 0, streams});
}

/* A 3×3 template with zeros, such as a Laplacian, has too few taps to pay for add_pieces(). */
INLINE void add_sparse_square(WindowLoop loop, StencilSource source, ptrdiff_t column, vec sums[])
{
    const ptrdiff_t step = PANEL_STRIDE * sizeof(real);
    KEEP_ROLLED
    for (ptrdiff_t m = 0; m < 3; m++) {
        UNROLL
        for (ptrdiff_t l = 0; l < 3; l++) {
            const StencilSource row = {NULL, source.origin + (uintptr_t)(l * step), step};
            if (source.taps[3 * l + m] != 0)
                add_column((WindowLoop){1, loop.rows, .vecs = loop.vecs}, row, NULL,
                           source.taps + 3 * l + m, 3, column + m, sums);
        }
    }
}

INLINE void add_term(WindowLoop loop, const Stencil *stencil, const WindowBand *band,
                     StencilSource source, ptrdiff_t column, vec sums[])
{
    if (loop.derivative)
        source.step = PANEL_STRIDE * sizeof(real);
    if (loop.width) {
        UNROLL
        for (int m = 0; m < loop.width; m++) {
            /* Without this, the compiler keeps loads for the next column, and spills them. */
            HIDE_VALUE(source.origin);
            add_column(loop, source, band, source.taps + m, loop.width, column + m, sums);
        }
        return;
    }
    const ptrdiff_t width = stencil->width;
    if (loop.depth == ANY_DEPTH && stencil->sparse && stencil->height == 3 && width == 3) {
        add_sparse_square(loop, source, column, sums);
        return;
    }
    const real *first = source.taps, *end = first + width;
    KEEP_ROLLED
    do {
        if (loop.depth == ANY_DEPTH)
            add_pieces(loop, source, stencil, first, column, sums);
        else
            add_column(loop, source, band, first, width, column, sums);
        column++;
        HIDE_VALUE(column);
    } while (++first < end);
}

/* Computes WindowBand.moves for a band of `rows` rows from `top` on. */
NOINLINE void find_moves(const Stencil *stencil, ptrdiff_t top, ptrdiff_t rows, ptrdiff_t moves[])
{
    const ptrdiff_t reach = stencil->height >> 1;
    for (ptrdiff_t d = 0; d < reach; d++) {
        const ptrdiff_t above = top - reach + d, below = top + rows + d;
        moves[d] = index_showing(stencil->edges.ends, above, stencil->box.rows) - above;
        moves[reach + d] = index_showing(stencil->edges.ends, below, stencil->box.rows) - below;
    }
}

/* Each block prefetches its share of the band below in the order of addresses, which is fastest. */
INLINE void fetch_ahead(WindowLoop loop, BandJob *job)
{
    const size_t bytes = (size_t)loop.rows * (size_t)loop.vecs * sizeof(vec);
    UNROLL
    for (int p = 0; p < 3; p++) {
        if (p < 2 || job->ahead[p])
            prefetch_bytes(job->ahead[p], bytes);
        job->ahead[p] += p < 2 || job->ahead[p] ? bytes : 0;
    }
}

/*
 * Sets the addresses that a band prefetches. Each staged panel of a row takes an equal share of the
 * rows below, so that those are fetched in the order of their addresses.
 */
NOINLINE void look_below(const Stencil *stencil, ptrdiff_t top, ptrdiff_t rows, BandJob *job)
{
    const GridTile box = stencil->box;
    const ptrdiff_t below = stencil->margin ? box.rows : rows, reach = stencil->height / 2;
    const ptrdiff_t i = box.top + below + (stencil->margin ? 0 : top),
                    j = stencil->margin ? box.left * box.rows + top * box.cols : 0;
    job->ahead[0] = address_of(stencil->inputs[0], i + reach, j);
    job->ahead[1] = stencil->streams ? job->ahead[0] : address_of(stencil->out, i, j);
    job->ahead[2] = stencil->drive       ? address_of(stencil->drive, i, j)
                    : stencil->terms > 1 ? address_of(stencil->inputs[1], i + reach, j)
                                         : 0;
}

INLINE void move_to(cenn_plane *to, const cenn_plane *plane, GridTile box, ptrdiff_t top)
{
    to->data = cell(plane, box.top + top, box.left);
    to->stride = plane->stride;
}

INLINE void start_job(WindowLoop loop, BandJob *job, const Stencil *stencil, ptrdiff_t top)
{
    const ptrdiff_t seen = top - (loop.depth == ANY_DEPTH ? stencil->height : loop.depth) / 2;
    UNROLL
    for (int t = 0; t < MAX_TERMS; t++) {
        if (t > 0 && stencil->terms == 1)
            break;
        job->sources[t] = stencil->sources[t];
        job->sources[t].origin += (uintptr_t)(seen * stencil->sources[t].step);
        job->end = &job->sources[t + 1];
    }
    move_to(&job->out, stencil->out, stencil->box, top);
    if (stencil->drive) {
        move_to(&job->drive, stencil->drive, stencil->box, top);
        move_to(&job->state, stencil->inputs[0], stencil->box, top);
    }
    if (stencil->prefetches && (!loop.has_ends || stencil->margin))
        look_below(stencil, top, loop.rows, job);
}

/* Computes a band with one shape of block, from row `top` of the box, in the columns [from, to). */
INLINE void run_blocks(WindowLoop loop, const Stencil *stencil, ptrdiff_t top, ptrdiff_t from,
                       ptrdiff_t to)
{
    const ptrdiff_t width = (ptrdiff_t)loop.vecs * LANES, margin = stencil->margin,
                    first = margin - (stencil->width >> 1);
    ptrdiff_t moves[MAX_DEPTH - 1];
    const WindowBand band = {&stencil->edges, stencil->box.cols - LANES + 2 * margin,
                             margin || !loop.has_ends
                                 ? 0
                                 : rows_outside(loop.depth / 2, top, loop.rows, stencil->box.rows),
                             moves};
    if (band.outside && stencil->edges.ends != CENN_BOUNDARY_FIXED)
        find_moves(stencil, top, loop.rows, moves);
    BandJob room, *job = &room;
    start_job(loop, job, stencil, top);
    for (ptrdiff_t column = from; column < to; column += width) {
        /* Without this, the compiler loads the fields in advance, only to spill them. */
        HIDE_VALUE(job);
        HIDE_VALUE(stencil);
        const PlaneBlock block = {loop.rows, loop.vecs, 0, min_index(column, to - width), LANES};
        vec sums[MAX_BLOCK_VECS];
        if (stencil->prefetches && (!loop.has_ends || stencil->margin))
            fetch_ahead(loop, job);
        if (loop.derivative || stencil->drive)
            load_block(block, &job->drive, sums);
        else
            fill_block(block, vec_splat(stencil->bias), sums);
        const StencilSource *source = job->sources;
        do
            add_term(loop, stencil, &band, *source, block.j + first, sums);
        while (!loop.derivative && ++source < job->end);
        const StencilResult result = loop.derivative ? RESULT_DERIVATIVE : stencil->result;
        if (HAS_STREAMING && !loop.has_ends && loop.vecs == WIDE_VECS &&
            loop.depth <= MAX_STREAMING_DEPTH && stencil->streams)
            store_results(result, stencil, job, block, sums, true);
        else
            store_results(result, stencil, job, block, sums, false);
    }
}

typedef void BandRun(const Stencil *stencil, ptrdiff_t top, ptrdiff_t from, ptrdiff_t to);

typedef struct {
    BandRun *wide, *line, *tall[TALL_ROWS + 1]; /* `tall` is indexed by its rows */
} BandRuns;

#define DEFINE_RUN(name, ...)                                                               \
    NOINLINE void name(const Stencil *stencil, ptrdiff_t top, ptrdiff_t from, ptrdiff_t to) \
    {                                                                                       \
        run_blocks((WindowLoop){__VA_ARGS__}, stencil, top, from, to);                      \
    }

#define DEFINE_RUNS(name, depth, edges)                                         \
    DEFINE_RUN(name##_wide, depth, WIDE_ROWS, WIDE_VECS, .has_ends = false)     \
    DEFINE_RUN(name##_line, depth, 1, LINE_VECS, edges, .has_sides = false)     \
    DEFINE_RUN(name##_rows1, depth, 1, 1, edges, .has_sides = (edges))          \
    DEFINE_RUN(name##_rows4, depth, 4, 1, edges, .has_sides = (edges))          \
    DEFINE_RUN(name##_rows8, depth, 8, 1, edges, .has_sides = (edges))          \
    DEFINE_RUN(name##_rows9, depth, 9, 1, edges, .has_sides = (edges))          \
    DEFINE_RUN(name##_rows12, depth, 12, 1, edges, .has_sides = (edges))        \
    DEFINE_RUN(name##_rows16, depth, TALL_ROWS, 1, edges, .has_sides = (edges)) \
    static const BandRuns name = {name##_wide,                                  \
                                  name##_line,                                  \
                                  {[1] = name##_rows1,                          \
                                   [4] = name##_rows4,                          \
                                   [8] = name##_rows8,                          \
                                   [9] = name##_rows9,                          \
                                   [12] = name##_rows12,                        \
                                   [TALL_ROWS] = name##_rows16}};

DEFINE_RUN(square_wide, 3, WIDE_ROWS, WIDE_VECS, .width = 3)
DEFINE_RUN(square_derivative, 3, WIDE_ROWS, WIDE_VECS, .width = 3, .derivative = true)
DEFINE_RUNS(depth1, 1, true)
DEFINE_RUNS(depth3, 3, true)
DEFINE_RUNS(depth5, 5, true)
DEFINE_RUNS(depth7, 7, true)
DEFINE_RUNS(any_depth, ANY_DEPTH, false)

/* Chooses the next band's height, with `left` rows to go. At most three rows are done twice. */
INLINE ptrdiff_t band_rows(ptrdiff_t left, ptrdiff_t tallest)
{
    static const unsigned char preferred[] = {0,  4,  4,  4,  4,  8, 8, 8,  8,  9,  12, 12,
                                              12, 16, 16, 16, 16, 9, 9, 12, 12, 12, 12};
    return min_index(left < (ptrdiff_t)sizeof preferred ? preferred[left] : TALL_ROWS, tallest);
}

/* The tallest band that fits in so many rows. */
INLINE ptrdiff_t tallest_band(ptrdiff_t rows)
{
    static const unsigned char tallest[] = {0, 1, 1, 1, 4, 4, 4, 4, 8, 9, 9, 9, 12, 12, 12, 12};
    return rows < TALL_ROWS ? tallest[rows] : TALL_ROWS;
}

/* Whether the rows that a tall block reads would crowd into too few of the L1's sets. */
INLINE bool is_crowded(const Stencil *stencil)
{
    return stencil->sources[0].step % CROWDED_STEP == 0 ||
           stencil->sources[stencil->terms - 1].step % CROWDED_STEP == 0;
}

/* Whether the blocks will wait for the caller's planes. Wide blocks then use them in longer runs.
 */
INLINE bool is_beyond_cache(const Stencil *stencil)
{
    if (stencil->streams || !stencil->margin)
        return stencil->prefetches;
    /* Of the staged stencils, only a derivative still reads the caller's planes in its blocks. */
    return stencil->drive && is_whole(stencil) &&
           stencil->out->rows * stencil->out->cols >= UNCACHED_CELLS;
}

/* For a box with too few rows to fill a tall block. */
NOINLINE void sweep_lines(const Stencil *stencil, const BandRuns *runs)
{
    const ptrdiff_t rows = stencil->box.rows, cols = stencil->box.cols,
                    side = stencil->margin ? 0 : round_up(stencil->width / 2, LANES);
    for (ptrdiff_t i = 0; i < rows; i++) {
        runs->tall[1](stencil, i, 0, side);
        runs->line(stencil, i, side, cols - side);
        runs->tall[1](stencil, i, cols - side, cols);
    }
}

/* Uses wide blocks in the middle of a band, and tall ones for the edges and what is left over. */
NOINLINE void sweep_wide(const Stencil *stencil, const BandRuns *runs, ptrdiff_t top,
                         ptrdiff_t height)
{
    const ptrdiff_t cols = stencil->box.cols, across = stencil->margin ? 0 : stencil->width / 2,
                    down = stencil->margin ? 0 : stencil->height / 2,
                    width = (ptrdiff_t)WIDE_VECS * LANES;
    ptrdiff_t west = round_up(across, LANES);
    if (stencil->streams)
        west += cells_to_line(address_of(stencil->out, 0, stencil->box.left + west));
    const ptrdiff_t east = west + (cols - west - across) / width * width;
    BandRun *wide = runs == &depth3 && stencil->width == 3
                        ? stencil->drive && stencil->margin ? square_derivative : square_wide
                        : runs->wide;
    for (ptrdiff_t row = top; row < top + height; row += WIDE_ROWS) {
        const ptrdiff_t i = min_index(row, top + height - WIDE_ROWS);
        (i < down || i + WIDE_ROWS + down > stencil->box.rows ? runs->tall[WIDE_ROWS]
                                                              : wide)(stencil, i, west, east);
    }
    if (west)
        runs->tall[height](stencil, top, 0, round_up(west, LANES));
    if (east < cols)
        runs->tall[height](stencil, top, east, cols);
}

void KERNEL(sweep)(const Stencil *stencil)
{
    static const BandRuns *const by_depth[] = {&depth1, &depth3, &depth5, &depth7};
    const bool whole = is_whole(stencil);
    const BandRuns *runs = whole ? by_depth[stencil->height >> 1] : &any_depth;
    const ptrdiff_t rows = stencil->box.rows, cols = stencil->box.cols;
    if (rows < WIDE_ROWS && cols >= (ptrdiff_t)LINE_VECS * LANES + 2 * (ptrdiff_t)MARGIN) {
        sweep_lines(stencil, runs);
        return;
    }
    /*
     * Tall blocks suffer from cache misses if a vector uses only part of a cache line, or if a
     * derivative has too few taps to hide them.
     */
    const bool light =
        is_whole(stencil) && ((int)LANES < SUM_LANES || (stencil->drive && stencil->height <= 3));
    const bool wide = cols >= (stencil->margin ? 2 : 5) * (ptrdiff_t)WIDE_VECS * LANES &&
                      rows >= WIDE_ROWS &&
                      (rows < 8 || light || is_beyond_cache(stencil) || is_crowded(stencil));
    const ptrdiff_t tallest = tallest_band(rows);
    for (ptrdiff_t i = 0, height; i < rows; i += height) {
        height = band_rows(rows - i, tallest);
        if (wide)
            sweep_wide(stencil, runs, min_index(i, rows - height), height);
        else
            runs->tall[height](stencil, min_index(i, rows - height), 0, cols);
    }
}
