/*
 * The pictures of one call of cenn_settle, as they pass from stage to stage.
 *
 *     settle.c       checks the call, and offers each stage to the ways below in turn
 *     binary.c       black-and-white pictures: a rule applied once, or stepped, or as a wave
 *     closed_form.c  uncoupled cells, on pictures with any greys
 *     rank.c         order statistics
 *     integrate.c    everything else, by simulation
 *
 * The direct ways work on a band of rows at a time, so that what they convert stays in the cache.
 */
#ifndef CENN_SOLVERS_SETTLE_CHAIN_H
#define CENN_SOLVERS_SETTLE_CHAIN_H

#include "kernels/fpmode.h"
#include "solvers/settle/bits.h"
#include "solvers/views.h"

/*
 * A grid's values. They come from `picture` if that has data, else from `bits`, else from `value`.
 */
typedef struct {
    cenn_picture picture;
    const uint64_t *bits;
    double value;
} ChainSource;

typedef struct {
    const Kernels *kernels;
    cenn_plane grid;   /* the size and the type of all planes; it has no data */
    ChainSource input; /* the present stage's input; it may have both a picture and bits */
    BitPlanes bits;
    /* The caller's output if this stage may write to it directly, else NULL. */
    const cenn_picture *out;
    void *spare_planes[2]; /* grey results alternate between these */
    void *scratch;
    size_t scratch_bytes;
    FpMode callers_mode;
    cenn_status status; /* a way that fails sets this, and returns as if it did not apply */
} Chain;

/* Each returns whether it has replaced the chain's input by the stage's output. */
bool cenn_settle_in_bits(Chain *chain, const SimpleNetwork *network, cenn_way *way);
bool cenn_settle_in_closed_form(Chain *chain, const SimpleNetwork *network);
bool cenn_settle_by_rank(Chain *chain, const SimpleNetwork *network);

cenn_status cenn_settle_by_integration(Chain *chain, const cenn_simulation *simulation,
                                       const cenn_first_state *starts, int *cut_short);

static inline ChainSource source_of(const Chain *chain, cenn_first_state start)
{
    return start.from_input ? chain->input : (ChainSource){start.picture, NULL, start.value};
}

static inline cenn_picture picture_rows(const cenn_picture *picture, Range rows)
{
    return (cenn_picture){picture_row(picture, rows.from), picture->type, (size_t)length_of(rows),
                          picture->cols, picture->stride};
}

static inline cenn_plane plane_of(cenn_picture picture)
{
    return (cenn_plane){picture.data, (cenn_type)picture.type, picture.rows, picture.cols,
                        picture.stride};
}

static inline cenn_plane plane_rows(const cenn_plane *plane, Range rows)
{
    return view_of(plane, (Box){rows, box_of(plane).cols});
}

/* Returns the band that starts at row `top`. It is empty past the end. The first is the tallest. */
Range cenn_band_at(const Chain *chain, ptrdiff_t top);

/* Provides `count` scratch planes, which are valid until the next call. False if out of memory. */
bool cenn_borrow_planes(Chain *chain, size_t rows, size_t cols, size_t count, cenn_plane *planes);

/* Allocates the chain's bit planes, unless it has them already. False if out of memory. */
bool cenn_have_bit_planes(Chain *chain);

/*
 * Returns the caller's output or a spare plane, for a grey result. It has no data if out of memory.
 */
cenn_picture cenn_result_picture(Chain *chain);

/* Calls the simulation's `progress` in the caller's floating-point mode. False if it cancels. */
bool cenn_report_progress(Chain *chain, const cenn_simulation *simulation, double fraction);

/* Makes the bit planes' `state` the next input. */
void cenn_pass_on_bits(Chain *chain);

void cenn_fill_cells(const cenn_plane *plane, double value);

/* Fills `to` with the source's rows from `top` on. Rows beyond the grid come from the boundary. */
void cenn_copy_rows(const Chain *chain, const ChainSource *source, ptrdiff_t top,
                    cenn_boundary ends, const cenn_plane *to);

/*
 * Returns a view of the source's rows if that is possible, or else a copy at the top of `buffer`.
 */
cenn_plane cenn_view_rows(const Chain *chain, const ChainSource *source, Range rows,
                          cenn_boundary ends, const cenn_plane *buffer);

/* Returns where to compute some rows of a result: in the result, or in `buffer` if it has bytes. */
cenn_plane cenn_begin_rows(const cenn_picture *result, Range rows, const cenn_plane *buffer);

/* Converts the rows that were computed into the result, if that has bytes. */
void cenn_finish_rows(const Chain *chain, const cenn_picture *result, Range rows,
                      const cenn_plane *cells);

#endif
