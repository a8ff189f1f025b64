/*
 * Argument checks for the public entry points. A 16×16 layer takes only 400 cycles, so the checks
 * must be cheap: they are inlined, a valid call takes no branch, and the rare cases are out of
 * line.
 */
#ifndef CENN_DISPATCH_API_CHECKS_H
#define CENN_DISPATCH_API_CHECKS_H

#include <cenn/kernels.h>
#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#include "kernels/table.h"

#define LIKELY(condition) __builtin_expect(condition, 1)

enum {
    MAX_OUTPUTS = 4,
    MODEST_SIDE = 1 << 14 /* sizes and strides below this cannot overflow */
};

/* The addresses from a plane's lowest cell to just past its highest. */
typedef struct {
    uintptr_t begin, end;
} AddressSpan;

#define NO_SPAN ((AddressSpan){0, 0})

/*
 * The state of one call's checks. Outputs must be checked before inputs, since each plane is
 * compared with the outputs so far. `status` keeps the first error.
 */
typedef struct {
    cenn_status status;
    cenn_type type;
    size_t rows, cols; /* of the grid */
    bool in_place;     /* an input may be the very same plane as an output */
    int output_count;
    const cenn_plane *outputs[MAX_OUTPUTS];
    AddressSpan spans[MAX_OUTPUTS]; /* empty for an output that is absent or invalid */
} Checks;

/*
 * Finds the span of a plane with a huge side, or with a huge or negative stride. Returns NO_SPAN if
 * its addresses would overflow.
 */
__attribute__((cold)) AddressSpan cenn_span_of(const cenn_plane *plane);

/* Whether two planes whose spans overlap may still be used in one call. */
__attribute__((cold)) bool cenn_may_meet(const cenn_plane *a, const cenn_plane *b, bool in_place);

/* The 8-bit layer checks its cells as planes of this type, which no public call accepts. */
#define BYTE_CELLS ((cenn_type)(CENN_F64 + 1))

static inline size_t cell_bytes(cenn_type type)
{
    return type == CENN_F32 ? sizeof(float) : type == CENN_F64 ? sizeof(double) : 1;
}

static inline size_t stride_length(const cenn_plane *plane)
{
    return plane->stride < 0 ? 0 - (size_t)plane->stride : (size_t)plane->stride;
}

/* Records the error `otherwise` unless the condition holds. Returns the condition. */
static inline bool expect(Checks *checks, bool condition, cenn_status otherwise)
{
    if (!LIKELY(condition) && !checks->status)
        checks->status = otherwise;
    return condition;
}

/* Like expect(), but returns whether all checks so far have passed. */
static inline bool require(Checks *checks, bool condition, cenn_status otherwise)
{
    return expect(checks, condition, otherwise) && !checks->status;
}

/* `grid` gives the type and the size that the planes must have. */
static inline void start_checks(Checks *checks, const cenn_plane *grid, bool in_place)
{
    checks->status = CENN_OK;
    checks->output_count = 0;
    checks->in_place = in_place;
    expect(checks, grid, CENN_ERROR_ARGUMENT);
    checks->type = grid ? grid->type : CENN_F32;
    checks->rows = grid ? grid->rows : 0;
    checks->cols = grid ? grid->cols : 0;
    expect(checks, checks->type == CENN_F32 || checks->type == CENN_F64, CENN_ERROR_TYPE);
}

/* Checks that the plane overlaps none of the outputs so far. Returns its span. */
static inline AddressSpan check_apart(Checks *checks, const cenn_plane *plane, AddressSpan span)
{
#pragma GCC unroll 4
    for (int o = 0; o < checks->output_count; o++) {
        const AddressSpan out = checks->spans[o];
        if (!LIKELY(span.begin >= out.end || out.begin >= span.end))
            expect(checks, cenn_may_meet(plane, checks->outputs[o], checks->in_place),
                   CENN_ERROR_OVERLAP);
    }
    return span;
}

static inline void add_output(Checks *checks, const cenn_plane *plane, AddressSpan span)
{
    checks->outputs[checks->output_count] = plane;
    checks->spans[checks->output_count++] = span;
}

static inline bool check_present(Checks *checks, const cenn_plane *plane)
{
    return expect(checks, plane && plane->data, CENN_ERROR_ARGUMENT) &&
           expect(checks, plane->type == checks->type, CENN_ERROR_TYPE);
}

static inline AddressSpan check_input(Checks *checks, const cenn_plane *plane)
{
    const size_t rows = checks->rows, cols = checks->cols;
    if (!check_present(checks, plane) ||
        !expect(checks, plane->rows == rows && plane->cols == cols, CENN_ERROR_SHAPE))
        return NO_SPAN;
    const size_t stride = (size_t)plane->stride;
    const uintptr_t first = (uintptr_t)plane->data;
    AddressSpan span = {first, first + ((rows - 1) * stride + cols) * cell_bytes(checks->type)};
    if (!LIKELY(((rows - 1) | (cols - 1) | stride) < MODEST_SIDE)) {
        span = cenn_span_of(plane);
        if (!expect(checks, span.end, CENN_ERROR_SHAPE))
            return NO_SPAN;
    }
    return check_apart(checks, plane, span);
}

/* Like check_input(), and also checks that the plane's rows do not overlap each other. */
static inline AddressSpan check_writable(Checks *checks, const cenn_plane *plane)
{
    const AddressSpan span = check_input(checks, plane);
    if (span.end)
        expect(checks, stride_length(plane) >= plane->cols || plane->rows == 1, CENN_ERROR_OVERLAP);
    return span;
}

static inline void check_output(Checks *checks, const cenn_plane *plane)
{
    add_output(checks, plane, check_writable(checks, plane));
}

/* Checks a template, which must have the shape of `like`. That may be the template itself. */
static inline AddressSpan check_template(Checks *checks, const cenn_plane *plane,
                                         const cenn_plane *like)
{
    _Static_assert((CENN_MAX_K & (CENN_MAX_K + 1)) == 0, "both sides are checked at once");
    if (!check_present(checks, plane))
        return NO_SPAN;
    const size_t rows = plane->rows, cols = plane->cols;
    if (!expect(checks,
                (rows & cols & 1) && (rows | cols) <= CENN_MAX_K && rows == like->rows &&
                    cols == like->cols && (plane->stride == (ptrdiff_t)cols || rows == 1),
                CENN_ERROR_TEMPLATE))
        return NO_SPAN;
    const uintptr_t first = (uintptr_t)plane->data;
    return check_apart(checks, plane,
                       (AddressSpan){first, first + rows * cols * cell_bytes(checks->type)});
}

/* The solvers accept only K×K templates. */
static inline AddressSpan check_square(Checks *checks, const cenn_plane *plane, size_t k)
{
    return check_template(checks, plane, &(cenn_plane){.rows = k, .cols = k});
}

static inline void check_boundary(Checks *checks, cenn_boundary boundary)
{
    expect(checks, (unsigned)boundary.kind <= CENN_BOUNDARY_PERIODIC, CENN_ERROR_ARGUMENT);
}

static inline void check_activation(Checks *checks, cenn_activation activation)
{
    const bool smooth =
        activation.kind == CENN_ACTIVATION_TANH || activation.kind == CENN_ACTIVATION_LOGISTIC;
    expect(checks, (unsigned)activation.kind <= CENN_ACTIVATION_LOGISTIC, CENN_ERROR_ARGUMENT);
    expect(checks, activation.slope >= 0 && activation.slope <= FLT_MAX, CENN_ERROR_ARGUMENT);
    expect(checks, !smooth || CENN_HAVE_SLEEF, CENN_ERROR_NEEDS_SLEEF);
}

/* Checks a layer, and each of its inputs for which it has a template. */
static inline void check_layer(Checks *checks, const cenn_layer *layer, const cenn_plane *y,
                               const cenn_plane *u)
{
    if (!expect(checks, layer && (layer->a.data || layer->b.data), CENN_ERROR_ARGUMENT))
        return;
    const cenn_plane *like = layer_template(layer);
    check_boundary(checks, layer->boundary);
    check_activation(checks, layer->activation);
    if (layer->a.data) {
        check_template(checks, &layer->a, like);
        check_input(checks, y);
    }
    if (layer->b.data) {
        check_template(checks, &layer->b, like);
        check_input(checks, u);
    }
}

/* Checks the gradients that are asked for, of one template and of the input that it applies to. */
static inline void check_term_gradients(Checks *checks, const cenn_plane *weights,
                                        const cenn_plane *of_input, const cenn_plane *of_weights)
{
    expect(checks, weights->data || !(of_input->data || of_weights->data), CENN_ERROR_ARGUMENT);
    add_output(checks, of_input, of_input->data ? check_writable(checks, of_input) : NO_SPAN);
    add_output(checks, of_weights,
               of_weights->data ? check_template(checks, of_weights, weights) : NO_SPAN);
}

#endif
