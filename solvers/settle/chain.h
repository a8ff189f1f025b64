/*
 * The pictures of one call of cenn_settle, as they pass from stage to stage.
 *
 *     settle.c       checks the call, and offers each stage to the ways below in turn
 *     binary.c       black-and-white pictures: a rule applied once, or stepped, or as a wave
 *     closed_form.c  uncoupled cells on any grey
 *     rank.c         order statistics
 *     integrate.c    all else
 *
 * The direct ways work on a strip of rows at a time, so that whatever they convert stays in cache.
 */
#ifndef CENN_SOLVERS_SETTLE_CHAIN_H
#define CENN_SOLVERS_SETTLE_CHAIN_H

#include "kernels/fpmode.h"
#include "solvers/settle/bits.h"
#include "solvers/views.h"

/* Cells in whatever form they have: a picture if that has data, or else bits, or else one value. */
typedef struct {
    cenn_picture picture;
    const uint64_t *bits;
    double value;
} Source;

typedef struct {
    const Kernels *kernels;
    cenn_plane grid; /* the size and the type of all planes; it has no data */
    Source input;    /* the present stage's; it may have both a picture and bits */
    BitPlanes bits;
    const cenn_picture *out; /* NULL unless the present stage may write straight to it */
    void *spare_planes[2];   /* for grey results, by turns */
    void *scratch;
    size_t scratch_bytes;
    FpMode callers_mode;
    cenn_status status; /* a way that fails sets this, and returns as if it did not apply */
} Chain;

/* Each returns whether it has replaced the chain's input by the stage's output. */
bool cenn_settle_in_bits(Chain *chain, const Network *network, cenn_way *way);
bool cenn_settle_in_closed_form(Chain *chain, const Network *network);
bool cenn_settle_by_rank(Chain *chain, const Network *network);

cenn_status cenn_settle_by_integration(Chain *chain, const cenn_simulation *simulation,
                                       const cenn_first_state *starts, int *cut_short);

static inline Source source_of(const Chain *chain, cenn_first_state start)
{
    return start.from_input ? chain->input : (Source){start.picture, NULL, start.value};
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

/* The strip that starts at `top`. It is empty past the last, and none is higher than the first. */
Range cenn_strip_at(const Chain *chain, ptrdiff_t top);

/* Sets `count` planes of a size, which last until the next call. False if out of memory. */
bool cenn_borrow_planes(Chain *chain, size_t rows, size_t cols, size_t count, cenn_plane *planes);

/* Makes sure of the chain's bit planes. False if out of memory. */
bool cenn_have_bit_planes(Chain *chain);

/* Where a grey result goes: the caller's picture, or a spare plane. No data if out of memory. */
cenn_picture cenn_result_picture(Chain *chain);

/* Calls the simulation's `progress` in the caller's floating-point mode. False if it cancels. */
bool cenn_report_progress(Chain *chain, const cenn_simulation *simulation, double fraction);

/* Makes the bit planes' `state` the next input. */
void cenn_pass_on_bits(Chain *chain);

void cenn_fill_cells(const cenn_plane *plane, double value);

/* Fills `to` from the row `top` on. Rows beyond the grid are the boundary's. */
void cenn_copy_rows(const Chain *chain, const Source *source, ptrdiff_t top, cenn_boundary ends,
                    const cenn_plane *to);

/* The same rows where they lie if they can be, and otherwise copied to the top of `buffer`. */
cenn_plane cenn_view_rows(const Chain *chain, const Source *source, Range rows, cenn_boundary ends,
                          const cenn_plane *buffer);

/* Where to compute rows of a result: in place, or for bytes at the top of `buffer` ... */
cenn_plane cenn_begin_rows(const cenn_picture *result, Range rows, const cenn_plane *buffer);

/* ... from where this then converts them. */
void cenn_finish_rows(const Chain *chain, const cenn_picture *result, Range rows,
                      const cenn_plane *cells);

#endif
