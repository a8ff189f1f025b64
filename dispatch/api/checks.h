/* Argument checks for the public entry points. */
#ifndef CENN_DISPATCH_API_CHECKS_H
#define CENN_DISPATCH_API_CHECKS_H

#include <cenn/kernels.h>
#include <float.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_OUTPUTS = 4,
    USUAL_SIDE = 1 << 14 /* sizes and strides below this cannot overflow */
};

/* The addresses from a plane's lowest cell to just past its highest. */
typedef struct {
    const cenn_plane *plane;
    uintptr_t begin, end;
} Span;

/* The planes of one call, outputs before inputs. The first fault sticks and ends all checking. */
typedef struct {
    cenn_status status;
    cenn_type type;
    size_t rows, cols; /* of the grid */
    bool in_place;     /* an input may be exactly an output */
    int output_count;
    Span outputs[MAX_OUTPUTS];
} Checks;

/* The slow halves of two checks: for a huge side or stride, and for spans that meet. */
__attribute__((cold)) bool cenn_is_addressable(const cenn_plane *plane);
__attribute__((cold)) bool cenn_may_meet(Span a, Span b, bool in_place);

static inline size_t cell_bytes(cenn_type type)
{
    return type == CENN_F32 ? sizeof(float) : sizeof(double);
}

static inline size_t stride_length(const cenn_plane *plane)
{
    return plane->stride < 0 ? 0 - (size_t)plane->stride : (size_t)plane->stride;
}

static inline bool require(Checks *checks, bool condition, cenn_status otherwise)
{
    if (!checks->status && !condition)
        checks->status = otherwise;
    return !checks->status;
}

/* `grid` gives the type and the size that the planes must have. */
static inline void start_checks(Checks *checks, const cenn_plane *grid, bool in_place)
{
    checks->status = CENN_OK;
    checks->output_count = 0;
    checks->in_place = in_place;
    require(checks, grid, CENN_ERROR_ARGUMENT);
    checks->type = grid ? grid->type : CENN_F32;
    checks->rows = grid ? grid->rows : 0;
    checks->cols = grid ? grid->cols : 0;
    require(checks, checks->type == CENN_F32 || checks->type == CENN_F64, CENN_ERROR_TYPE);
}

static inline void check_apart(Checks *checks, Span span, bool written)
{
    for (int o = 0; o < checks->output_count; o++) {
        const Span out = checks->outputs[o];
        if (__builtin_expect(span.begin < out.end && out.begin < span.end, 0))
            require(checks, cenn_may_meet(span, out, checks->in_place), CENN_ERROR_OVERLAP);
    }
    if (written)
        checks->outputs[checks->output_count++] = span;
}

static inline bool check_present(Checks *checks, const cenn_plane *plane)
{
    return require(checks, plane && plane->data, CENN_ERROR_ARGUMENT) &&
           require(checks, plane->type == checks->type, CENN_ERROR_TYPE);
}

static inline void check_plane(Checks *checks, const cenn_plane *plane, bool written)
{
    const size_t rows = checks->rows, cols = checks->cols;
    if (!check_present(checks, plane) ||
        !require(checks, plane->rows == rows && plane->cols == cols, CENN_ERROR_SHAPE))
        return;
    const bool usual = ((rows - 1) | (cols - 1) | (size_t)plane->stride) < USUAL_SIDE;
    if (!require(checks, __builtin_expect(usual, 1) || cenn_is_addressable(plane),
                 CENN_ERROR_SHAPE))
        return;
    if (written)
        require(checks, stride_length(plane) >= cols || rows == 1, CENN_ERROR_OVERLAP);
    const size_t bytes = cell_bytes(checks->type);
    const uintptr_t first = (uintptr_t)plane->data;
    const uintptr_t last = first + (rows - 1) * (size_t)plane->stride * bytes;
    const Span forward = {plane, first, last + cols * bytes};
    check_apart(checks,
                usual || plane->stride >= 0 ? forward : (Span){plane, last, first + cols * bytes},
                written);
}

static inline void check_input(Checks *checks, const cenn_plane *plane)
{
    check_plane(checks, plane, false);
}

static inline void check_output(Checks *checks, const cenn_plane *plane)
{
    check_plane(checks, plane, true);
}

static inline void check_template(Checks *checks, const cenn_plane *plane, size_t k, bool written)
{
    if (!check_present(checks, plane) ||
        !require(checks,
                 k % 2 == 1 && k <= CENN_MAX_K && plane->rows == k && plane->cols == k &&
                     (plane->stride == (ptrdiff_t)k || k == 1),
                 CENN_ERROR_TEMPLATE))
        return;
    const uintptr_t first = (uintptr_t)plane->data;
    check_apart(checks, (Span){plane, first, first + k * k * cell_bytes(checks->type)}, written);
}

static inline void check_boundary(Checks *checks, cenn_boundary boundary)
{
    require(checks, (unsigned)boundary.kind <= CENN_BOUNDARY_PERIODIC, CENN_ERROR_ARGUMENT);
}

static inline void check_activation(Checks *checks, cenn_activation activation)
{
    const bool smooth =
        activation.kind == CENN_ACTIVATION_TANH || activation.kind == CENN_ACTIVATION_LOGISTIC;
    require(checks, (unsigned)activation.kind <= CENN_ACTIVATION_LOGISTIC, CENN_ERROR_ARGUMENT);
    require(checks, activation.slope >= 0 && activation.slope <= FLT_MAX, CENN_ERROR_ARGUMENT);
    require(checks, !smooth || CENN_HAVE_SLEEF, CENN_ERROR_NEEDS_SLEEF);
}

/* The templates of a layer, and its inputs where it has a template for them. */
static inline void check_layer(Checks *checks, const cenn_layer *layer, const cenn_plane *y,
                               const cenn_plane *u)
{
    if (!require(checks, layer && (layer->a.data || layer->b.data), CENN_ERROR_ARGUMENT))
        return;
    const size_t k = layer->a.data ? layer->a.rows : layer->b.rows;
    check_boundary(checks, layer->boundary);
    check_activation(checks, layer->activation);
    if (layer->a.data) {
        check_template(checks, &layer->a, k, false);
        check_input(checks, y);
    }
    if (layer->b.data) {
        check_template(checks, &layer->b, k, false);
        check_input(checks, u);
    }
}

#endif
