/*
 * The share of the gradients that flows through taps outside the grid, for a fixed or a zero-flux
 * boundary. Beyond an edge, both show one line of cells again and again. So a tap that reaches d
 * cells out meets that line from each of the d lines of δ nearest the edge, and their sum will do:
 *
 *     beyond the edge    the line shown, as often as needed
 *     ------------------------------------------------------
 *     depth 0            δ₀      seen by taps that reach 1, 2, ... cells out
 *     depth 1            δ₁                                 2, ...
 *
 * In a grid one cell deep, the same line lies beyond two edges, and one pass serves both. The
 * corners go with the top and the bottom. All variants run this same code over their own kernels.
 */
#include <string.h>

#include "kernels/cells.h"

enum {
    PIECE = 2048 / sizeof(real), /* of an edge, at a time */
    PAD = 16                     /* at least 2r, and whole cache lines */
};

/* One product of the layer, weights ⋆ input, with the gradients of its two factors. */
typedef struct {
    const cenn_plane *weights, *input, *weights_gradient, *input_gradient;
} Term;

typedef struct {
    const cenn_layer *layer;
    const cenn_plane *grad, *y_next;
    ptrdiff_t r;
    bool upright, far;       /* the west or the east edge; the east or the bottom one */
    ptrdiff_t length, depth; /* of the grid, along the edge and away from it */
} Edge;

/* Cells along an edge. */
typedef struct {
    real *first;
    ptrdiff_t step;
} Line;

static Line line_at(const Edge *edge, const cenn_plane *plane, ptrdiff_t depth)
{
    const ptrdiff_t index = edge->far ? edge->depth - 1 - depth : depth;
    return edge->upright ? (Line){cell(plane, 0, index), plane->stride}
                         : (Line){cell(plane, index, 0), 1};
}

static cenn_plane row_plane(real *cells, ptrdiff_t count)
{
    return (cenn_plane){cells, BY_TYPE(CENN_F32, CENN_F64), 1, (size_t)count, count};
}

/* In place if the cells are next to each other, and otherwise gathered into `room`. */
static cenn_plane piece_of(Line line, ptrdiff_t from, ptrdiff_t count, real *room)
{
    if (line.step == 1)
        return row_plane(line.first + from, count);
#pragma GCC unroll 4
    for (ptrdiff_t c = 0; c < count; c++)
        room[c] = line.first[(from + c) * line.step];
    return row_plane(room, count);
}

/* The tap that reaches `out` cells beyond the edge, and `along` cells along it. */
static real *tap_at(const Edge *edge, const cenn_plane *weights, ptrdiff_t out, ptrdiff_t along)
{
    const ptrdiff_t across = edge->r + (edge->far ? out : -out);
    return edge->upright ? cell(weights, edge->r + along, across)
                         : cell(weights, across, edge->r + along);
}

/* The corner that a zero-flux boundary shows at a position past an end of the edge. */
static real *end_of(const Edge *edge, Line line, ptrdiff_t position)
{
    return line.first + (position < 0 ? 0 : edge->length - 1) * line.step;
}

/* The line beyond the edge, at `count` positions from `from`, which may pass its ends. */
static const real *line_beyond(const Edge *edge, const Term *term, ptrdiff_t from, ptrdiff_t count,
                               real *room)
{
    const bool fixed = edge->layer->boundary.kind == CENN_BOUNDARY_FIXED;
    const real value = (real)edge->layer->boundary.value;
    const Line line = line_at(edge, term->input, 0);
    const ptrdiff_t begin = max_index(-from, 0), end = min_index(edge->length - from, count);
    cenn_plane inside = row_plane(room + begin, end - begin);
    if (fixed) {
        memset(inside.data, 0, inside.cols * sizeof(real));
        KERNEL(rescale)(0, value, &inside, &inside);
    } else {
        inside = piece_of(line, from + begin, end - begin, inside.data);
    }
    if (end - begin == count)
        return inside.data;
    memmove(room + begin, inside.data, inside.cols * sizeof(real));
    for (ptrdiff_t c = 0; c < count; c++) {
        if (c == begin)
            c = end - 1;
        else
            room[c] = edge->upright ? 0 : fixed ? value : *end_of(edge, line, from + c);
    }
    return room;
}

/* Adds the gradient of the line beyond the edge to the cells that it shows. */
static void fold_back(const Edge *edge, const Term *term, ptrdiff_t from, ptrdiff_t count,
                      real *gradient)
{
    const Line line = line_at(edge, term->input_gradient, 0);
    const ptrdiff_t begin = max_index(-from, 0), end = min_index(edge->length - from, count);
    if (line.step == 1) {
        const cenn_plane inside = row_plane(gradient + begin, end - begin),
                         own = row_plane(line.first + from + begin, end - begin);
        KERNEL(update)(-1, &inside, &own, &own);
    } else {
#pragma GCC unroll 4
        for (ptrdiff_t c = begin; c < end; c++)
            line.first[(from + c) * line.step] += gradient[c];
    }
    for (ptrdiff_t c = 0; c < count && !edge->upright; c++) {
        if (c == begin)
            c = end - 1;
        else
            *end_of(edge, line, from + c) += gradient[c];
    }
}

/* Row d − 1 is the sum of δ's first d lines, between PAD zeros. */
typedef real DeltaSums[MAX_RADIUS][PAD + PIECE + PAD];

static void sum_deltas(const Edge *edge, ptrdiff_t from, ptrdiff_t count, DeltaSums sums)
{
    for (ptrdiff_t d = 0; d < edge->r; d++) {
        const cenn_plane sum = row_plane(sums[d] + PAD, count);
        memset(sums[d], 0, sizeof(real) * PAD);
        memset(sums[d] + PAD + count, 0, sizeof(real) * PAD);
        if (d >= edge->depth) {
            memset(sum.data, 0, sum.cols * sizeof(real));
        } else {
            real room[PIECE];
            const cenn_plane grad = piece_of(line_at(edge, edge->grad, d), from, count, sum.data),
                             y = piece_of(line_at(edge, edge->y_next, d), from, count, room);
            KERNEL(activate_backward)(edge->layer->activation, &grad, &y, &sum);
        }
        if (d > 0) {
            const cenn_plane nearer = row_plane(sums[d - 1] + PAD, count);
            KERNEL(update)(-1, &nearer, &sum, &sum);
        }
    }
}

static void add_tap_gradients(const Edge *edge, const Term *term, ptrdiff_t from, ptrdiff_t count,
                              DeltaSums sums)
{
    const ptrdiff_t r = edge->r;
    real room[MAX_RADIUS + PIECE + MAX_RADIUS], totals[CENN_MAX_K];
    const real *beyond = line_beyond(edge, term, from - r, count + 2 * r, room);
    for (ptrdiff_t out = 1; out <= r; out++) {
        KERNEL(shifted_dots)(sums[out - 1] + PAD, beyond, count, 2 * r + 1, totals);
        for (ptrdiff_t along = -r; along <= r; along++)
            for (ptrdiff_t way = 1; way >= (edge->depth == 1 ? -1 : 1); way -= 2)
                *tap_at(edge, term->weights_gradient, way * out, along) += totals[r + along];
    }
}

static void add_input_gradient(const Edge *edge, const Term *term, ptrdiff_t from, ptrdiff_t count,
                               DeltaSums sums)
{
    const ptrdiff_t r = edge->r;
    real beyond[MAX_RADIUS + PIECE + MAX_RADIUS];
    const cenn_plane gradient = row_plane(beyond, count + 2 * r);
    memset(beyond, 0, gradient.cols * sizeof(real));
    for (ptrdiff_t out = 1; out <= r; out++) {
        size_t shifts[CENN_MAX_K];
        double taps[CENN_MAX_K];
        for (ptrdiff_t along = -r; along <= r; along++) {
            shifts[r + along] = (size_t)(PAD - r - along);
            const real opposite = edge->depth == 1 ? *tap_at(edge, term->weights, -out, along) : 0;
            taps[r + along] = (real)(*tap_at(edge, term->weights, out, along) + opposite);
        }
        const cenn_plane shifted = {sums[out - 1], gradient.type, PAD + 1, gradient.cols, 1};
        KERNEL(add_rows)(&shifted, (size_t)(2 * r + 1), shifts, taps, &gradient);
    }
    fold_back(edge, term, from - r, count + 2 * r, beyond);
}

static void add_edge(const Edge *edge, const Term terms[2])
{
    for (ptrdiff_t from = 0; from < edge->length; from += PIECE) {
        const ptrdiff_t count = min_index(PIECE, edge->length - from);
        _Alignas(64) DeltaSums sums;
        sum_deltas(edge, from, count, sums);
        for (const Term *term = terms; term < terms + 2; term++) {
            if (term->weights_gradient->data)
                add_tap_gradients(edge, term, from, count, sums);
            if (term->input_gradient->data && edge->layer->boundary.kind != CENN_BOUNDARY_FIXED)
                add_input_gradient(edge, term, from, count, sums);
        }
    }
}

void KERNEL(add_edge_gradients)(const cenn_layer *layer, const cenn_plane *grad,
                                const cenn_plane *y_next, const cenn_plane *y, const cenn_plane *u,
                                const cenn_gradients *gradients)
{
    const Term terms[2] = {{&layer->a, y, &gradients->a, &gradients->y},
                           {&layer->b, u, &gradients->b, &gradients->u}};
    const ptrdiff_t r = template_size(layer) / 2, rows = rows_of(grad), cols = cols_of(grad);
    for (int side = 0; side < 4 && r > 0; side++) {
        const bool upright = side >= 2;
        const Edge edge = {layer,
                           grad,
                           y_next,
                           r,
                           upright,
                           side % 2,
                           upright ? rows : cols,
                           upright ? cols : rows};
        if (!edge.far || edge.depth > 1)
            add_edge(&edge, terms);
    }
}
