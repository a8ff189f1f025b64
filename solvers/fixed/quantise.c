/*
 * Converts a float layer to an 8-bit one. A cell that holds n stands for the value (n − zero) /
 * scale. In those units, the float layer's sum is Σ w · (n − zero) + scale · bias + zero, so the
 * weights need no scaling.
 */
#include <cenn/fixed.h>
#include <math.h>
#include <string.h>

#include "dispatch/api/checks.h"
#include "kernels/fixed/table.h"

enum {
    MAX_TAPS = CENN_MAX_K * CENN_MAX_K,
    FINEST_SHIFT = 22 /* a bias of up to 2³⁰ can then still span a cell's whole range */
};

typedef struct {
    double zero, scale;
    int least, most;
} ByteScale;

static const ByteScale levels_by_type[] = {
    [CENN_FIXED_I8] = {0, 127, INT8_MIN, INT8_MAX},
    [CENN_FIXED_U8] = {127.5, -127.5, 0, UINT8_MAX},
};

/* The templates that are present, end to end. */
typedef struct {
    size_t taps, count;
    double weights[2 * MAX_TAPS];
    double bias;
} Exact;

typedef struct {
    int8_t weights[2 * MAX_TAPS];
    int32_t bias;
    int shift;
} Rounded;

static Exact read_weights(const cenn_layer *layer)
{
    const cenn_plane *like = layer_template(layer);
    Exact exact = {.taps = like->rows * like->cols, .bias = layer->bias};
    const cenn_plane *templates[] = {&layer->a, &layer->b};
    for (int n = 0; n < 2; n++)
        for (size_t t = 0; templates[n]->data && t < exact.taps; t++)
            exact.weights[exact.count++] = like->type == CENN_F32
                                               ? ((const float *)templates[n]->data)[t]
                                               : ((const double *)templates[n]->data)[t];
    return exact;
}

/* False if a weight or the bias does not fit at this shift. */
static bool round_weights(const Exact *exact, ByteScale levels, int bits, int shift,
                          Rounded *rounded)
{
    const double unit = ldexp(1, shift), limit = ldexp(1, bits - 1);
    double total = 0;
    for (size_t t = 0; t < exact->count; t++) {
        const double weight = round(exact->weights[t] * unit);
        if (weight < -limit || weight >= limit)
            return false;
        rounded->weights[t] = (int8_t)weight;
        total += weight;
    }
    /* The shift discards between 0 and unit − 1, so adding half of that first rounds to nearest. */
    const double bias = floor(unit * (levels.scale * exact->bias + levels.zero) -
                              levels.zero * total + (unit - 1) / 2 + 0.5);
    if (fabs(bias) > MAX_VECTOR_BIAS)
        return false;
    rounded->bias = (int32_t)bias;
    rounded->shift = shift;
    return true;
}

/*
 * Bounds the error of an output. A tap's error is linear in its cell, so it is worst at one end of
 * the cells' range, or on a fixed boundary, which has been rounded too. `boundary` is that
 * boundary's exact level, or NULL.
 */
static double largest_error(const Exact *exact, const Rounded *rounded, ByteScale levels,
                            const double *boundary)
{
    const double unit = ldexp(1, rounded->shift);
    double high = rounded->bias / unit - (levels.scale * exact->bias + levels.zero);
    double low = high - (unit - 1) / unit;
    for (size_t t = 0; t < exact->count; t++) {
        const double weight = exact->weights[t], used = rounded->weights[t] / unit;
        const double at_least = used * levels.least - weight * (levels.least - levels.zero);
        const double at_most = used * levels.most - weight * (levels.most - levels.zero);
        const bool sees_boundary = boundary && t % exact->taps != exact->taps / 2;
        const double outside =
            sees_boundary ? used * round(*boundary) - weight * (*boundary - levels.zero) : at_least;
        high += fmax(outside, fmax(at_least, at_most));
        low += fmin(outside, fmin(at_least, at_most));
    }
    /* An int8 cell saturates at −128, one level below the float layer's −1. */
    const double overshoot = levels.zero - fabs(levels.scale) - levels.least;
    const double error = fmax(high, fmax(-low, 0) + overshoot);
    return fmin(error, levels.most - levels.least) / fabs(levels.scale);
}

static cenn_status check_request(const cenn_layer *layer, cenn_fixed_type type, int bits,
                                 const int8_t *a, const int8_t *b)
{
    if (!layer || !(layer->a.data || layer->b.data) || (layer->a.data && !a) ||
        (layer->b.data && !b))
        return CENN_ERROR_ARGUMENT;
    const cenn_plane *like = layer_template(layer);
    Checks checks;
    start_checks(&checks, like, false);
    if (layer->a.data)
        check_template(&checks, &layer->a, like);
    if (layer->b.data)
        check_template(&checks, &layer->b, like);
    check_boundary(&checks, layer->boundary);
    expect(&checks, (unsigned)type <= CENN_FIXED_U8, CENN_ERROR_TYPE);
    expect(&checks,
           bits >= 2 && bits <= 8 && layer->activation.kind == CENN_ACTIVATION_PWL &&
               layer->activation.slope == 0 &&
               (layer->boundary.kind != CENN_BOUNDARY_FIXED || fabs(layer->boundary.value) <= 1),
           CENN_ERROR_ARGUMENT);
    return checks.status;
}

cenn_status cenn_fixed_quantise(const cenn_layer *layer, cenn_fixed_type type, int bits, int8_t *a,
                                int8_t *b, cenn_fixed_settings *settings, double *error)
{
    if (!settings || settings->size != sizeof *settings)
        return CENN_ERROR_ARGUMENT;
    const cenn_status status = check_request(layer, type, bits, a, b);
    if (status)
        return status;
    const Exact exact = read_weights(layer);
    bool finite = isfinite(exact.bias);
    for (size_t t = 0; t < exact.count; t++)
        finite = finite && isfinite(exact.weights[t]);
    if (!finite)
        return CENN_ERROR_NOT_FINITE;

    const ByteScale levels = levels_by_type[type];
    Rounded rounded;
    int shift = FINEST_SHIFT;
    while (!round_weights(&exact, levels, bits, shift, &rounded))
        if (--shift < 0)
            return CENN_ERROR_ARGUMENT;

    const bool fixed = layer->boundary.kind == CENN_BOUNDARY_FIXED;
    const double boundary = fixed ? levels.zero + levels.scale * layer->boundary.value : 0;
    const int8_t *last_template = rounded.weights + exact.count - exact.taps;
    *settings =
        (cenn_fixed_settings){.size = sizeof *settings,
                              .a = layer->a.data ? memcpy(a, rounded.weights, exact.taps) : NULL,
                              .b = layer->b.data ? memcpy(b, last_template, exact.taps) : NULL,
                              .rows = layer_template(layer)->rows,
                              .cols = layer_template(layer)->cols,
                              .bias = rounded.bias,
                              .shift = shift,
                              .boundary = {layer->boundary.kind, round(boundary)}};
    if (error)
        *error = largest_error(&exact, &rounded, levels, fixed ? &boundary : NULL);
    return CENN_OK;
}
