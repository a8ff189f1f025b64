/* The definition of the packed kernels. A vector here is an array of a few numbers. */
#include "kernels/cells.h"
#include "kernels/scalar/activation.h"

enum {
    LANES = VECTOR_BYTES / sizeof(real)
};

/* NOLINTBEGIN(bugprone-macro-parentheses): declarators */
#define EACH_NUMBER(shape, i, j, t)                  \
    for (ptrdiff_t i = 0; i < (shape).rows; i++)     \
        for (ptrdiff_t j = 0; j < (shape).cols; j++) \
            for (ptrdiff_t t = 0; t < LANES; t++)
/* NOLINTEND(bugprone-macro-parentheses) */

static real *lane(const void *plane, Shape shape, ptrdiff_t i, ptrdiff_t j, ptrdiff_t t)
{
    return (real *)plane + (i * shape.stride + j) * LANES + t;
}

void KERNEL(pack)(Shape shape, const LaneGrids *lanes, void *packed)
{
    EACH_NUMBER (shape, i, j, t)
        *lane(packed, shape, i, j, t) = ((real *)lanes->grids[t])[i * lanes->stride + j];
}

void KERNEL(unpack)(Shape shape, const void *packed, const LaneGrids *lanes)
{
    EACH_NUMBER (shape, i, j, t)
        ((real *)lanes->grids[t])[i * lanes->stride + j] = *lane(packed, shape, i, j, t);
}

void KERNEL(copy_ghosts)(const GhostCopy *copies, size_t count, void *packed, ptrdiff_t length,
                         ptrdiff_t spacing)
{
    for (const GhostCopy *copy = copies; copy < copies + count; copy++) {
        for (ptrdiff_t c = 0; c < length; c++) {
            real *vector = (real *)packed + c * spacing * LANES;
            for (ptrdiff_t t = 0; t < LANES; t++)
                if (copy->words[t * WORDS] >= 0)
                    vector[copy->ghost * LANES + t] =
                        vector[copy->source * LANES + copy->words[t * WORDS] / WORDS];
        }
    }
}

static real weight_at(const PackedLayer *layer, const real *weights, ptrdiff_t index, ptrdiff_t t)
{
    return weights[layer->per_lane ? index * LANES + t : index];
}

static real add_input(real sum, const PackedLayer *layer, const LayerInput *input, ptrdiff_t to,
                      ptrdiff_t vector, ptrdiff_t t)
{
    const ptrdiff_t k = layer->k, r = k / 2, turn = layer->adjoint ? -1 : 1;
    for (ptrdiff_t from = 0; input->weights && from < input->channels; from++) {
        const ptrdiff_t centre = template_index(layer, input, to, from) * k * k + k * k / 2;
        for (ptrdiff_t m = -r; m <= r; m++)
            for (ptrdiff_t l = -r; l <= r; l++)
                sum = multiply_add(
                    weight_at(layer, input->weights, centre + turn * (l * k + m), t),
                    *lane(input->planes, layer->shape, l, from * layer->pitch + vector + m, t),
                    sum);
    }
    return sum;
}

void KERNEL(packed_layer)(const PackedLayer *layer, void *out)
{
    const Shape shape = layer->shape;
    for (ptrdiff_t c = 0; c < layer->channels; c++) {
        EACH_NUMBER (shape, i, j, t) {
            real x = layer->bias ? weight_at(layer, layer->bias, c, t) : 0,
                 *result = lane(out, shape, i, c * layer->pitch + j, t);
            for (int input = 0; input < LAYER_INPUTS; input++)
                x = add_input(x, layer, &layer->inputs[input], c, i * shape.stride + j, t);
            if (layer->result == LAYER_ADD)
                x += *result;
            if (layer->result == LAYER_OUTPUT)
                x = piecewise_linear((real)layer->slope, x);
            if (layer->result == LAYER_DELTA)
                x = delta_of((cenn_activation){CENN_ACTIVATION_PWL, layer->slope}, x,
                             *lane(layer->outputs, shape, i, c * layer->pitch + j, t));
            *result = x;
        }
    }
}

static void sum_template(const TapSums *job, ptrdiff_t o, ptrdiff_t c)
{
    const ptrdiff_t k = job->k, r = k / 2;
    const Shape shape = job->shape, taps = {k, k, k};
    const real *delta = lane(job->delta, shape, 0, o * job->pitch, 0),
               *input = lane(job->input, shape, 0, c * job->pitch, 0);
    EACH_NUMBER (taps, l, m, t) {
        real sum = 0, deltas = 0;
        for (ptrdiff_t i = 0; i < shape.rows; i++) {
            for (ptrdiff_t j = 0; j < shape.cols; j++) {
                const real own = *lane(delta, shape, i, j, t);
                sum = multiply_add(own, *lane(input, shape, i + l - r, j + m - r, t), sum);
                deltas += own;
            }
        }
        *lane(job->sums, taps, (o * job->input_channels + c) * k + l, m, t) = sum;
        if (job->totals)
            *lane(job->totals, taps, 0, o, t) = deltas;
    }
}

void KERNEL(packed_tap_sums)(const TapSums *job)
{
    for (ptrdiff_t o = 0; o < job->channels; o++)
        for (ptrdiff_t c = 0; c < job->input_channels; c++)
            sum_template(job, o, c);
}

static bool is_frozen(const Motion *motion, ptrdiff_t i, ptrdiff_t j, ptrdiff_t t)
{
    return motion->frozen && *lane(motion->frozen, motion->shape, i, j, t) != 0;
}

static real sum_at(const Motion *motion, ptrdiff_t i, ptrdiff_t j, ptrdiff_t t)
{
    const Shape shape = motion->shape;
    const ptrdiff_t down = rows_of(motion->a) / 2, across = cols_of(motion->a) / 2;
    real sum = *lane(motion->drive, shape, i, j, t);
    if (motion->link != 0)
        sum = multiply_add((real)motion->link, saturate(sum), (real)motion->bias);
    for (ptrdiff_t m = -across; m <= across; m++) {
        for (ptrdiff_t l = -down; l <= down; l++) {
            const real tap = *cell(motion->a, down + l, across + m);
            if (tap != 0)
                sum = multiply_add(tap,
                                   motion->y ? *lane(motion->y, shape, i + l, j + m, t)
                                             : saturate(*lane(motion->x, shape, i + l, j + m, t)),
                                   sum);
        }
    }
    return sum;
}

void KERNEL(packed_linear)(const Motion *motion, MotionResult result)
{
    EACH_NUMBER (motion->shape, i, j, t) {
        const real x = *lane(motion->x, motion->shape, i, j, t), sum = sum_at(motion, i, j, t);
        real *out = lane(motion->out, motion->shape, i, j, t);
        if (is_frozen(motion, i, j, t))
            *out = result == MOTION_DERIVATIVE ? 0 : x;
        else if (result == MOTION_EULER)
            *out = multiply_add((real)motion->step, sum - x, x);
        else
            *out = result == MOTION_DERIVATIVE ? sum - x : sum;
    }
}

#define VALUE(number) BY_TYPE((number).f32, (number).f64)

/* `at` counts numbers. A signal on the state reads `x`, the state after the latest step. */
static real signal_at(TermSignal signal, const Motion *motion, const real *x, ptrdiff_t at)
{
    const real *plane = signal.plane == motion->x ? x : signal.plane, value = plane ? plane[at] : 0;
    return signal.clamped ? saturate(value) : value;
}

static real add_term(const PackedTerm *term, const Motion *motion, const real *x, ptrdiff_t at,
                     real sum)
{
    for (ptrdiff_t t = 0; t < (ptrdiff_t)term->tap_count; t++) {
        const TermTap tap = term->taps[t];
        const real centre = signal_at(term->centre, motion, x, at),
                   seen = signal_at(term->neighbour, motion, x,
                                    at + (tap.down * motion->shape.stride + tap.across) * LANES);
        if (term->form != FORM_PIECES) {
            const real factor = term->form == FORM_LINEAR ? seen : (real)(centre < seen);
            sum = multiply_add(VALUE(tap.weight), factor, sum);
            continue;
        }
        const real v = seen - centre;
        const Piece *piece = term->pieces + term->piece_count - 1;
        while (piece > term->pieces && !(VALUE(piece->from) < v))
            piece--;
        real f = multiply_add(VALUE(piece->slope), v, VALUE(piece->intercept));
        if (term->times_v)
            f *= v;
        if (term->maps)
            f *= ((const real *)term->maps)[t * term->map_spacing * LANES + at];
        for (size_t n = 0; n < term->factor_count; n++)
            f *= signal_at(term->factors[n], motion, x, at);
        sum = multiply_add((real)term->share * VALUE(tap.weight), f, sum);
    }
    return sum;
}

static void apply_terms(const Motion *motion, const TermSum *layer, MotionResult result,
                        const real *state)
{
    EACH_NUMBER (motion->shape, i, j, t) {
        const ptrdiff_t at = (i * motion->shape.stride + j) * LANES + t;
        const real x = state[at], tau = layer->taus ? ((const real *)layer->taus)[at] : 1;
        real sum = motion->drive ? ((const real *)motion->drive)[at] : (real)layer->bias;
        for (size_t n = 0; n < layer->count; n++)
            sum = add_term(&layer->terms[n], motion, state, at, sum);
        real *out = (real *)motion->out + at;
        if (result == MOTION_DERIVATIVE) {
            const real dxdt = (real)layer->rate / tau * (sum - x);
            const bool at_rail = layer->full_range && fabs(x) >= 1 && x * dxdt > 0;
            *out = at_rail || is_frozen(motion, i, j, t) ? 0 : dxdt;
            continue;
        }
        if (result == MOTION_EULER)
            sum = multiply_add((real)(motion->step * layer->rate) / tau, sum - x, x);
        *out = is_frozen(motion, i, j, t) ? x : layer->full_range ? saturate(sum) : sum;
    }
}

void KERNEL(packed_terms)(const Motion *motion, const TermSum *layer, MotionResult result)
{
    for (int step = 0; step <= layer->repeats; step++)
        apply_terms(motion, layer, result, step ? motion->out : motion->x);
}

static real step_alone(cenn_method method, double step, real a, real drive, real x)
{
    if (method == CENN_METHOD_DISCRETE_SIGN)
        return multiply_add(a, x < 0 ? -1 : 1, drive);
    if (method == CENN_METHOD_DISCRETE)
        return multiply_add(a, saturate(x), drive);
    if (method == CENN_METHOD_EULER)
        return multiply_add((real)step, multiply_add(a, saturate(x), drive) - x, x);
    real next = x, probe = x;
    for (int stage = 0; stage < RK4_STAGES; stage++) {
        const real dxdt = multiply_add(a, saturate(probe), drive) - probe;
        next = multiply_add((real)rk4_weight(step, stage), dxdt, next);
        probe = multiply_add((real)rk4_advance(step, stage), dxdt, x);
    }
    return next;
}

void KERNEL(uncoupled_steps)(const Motion *motion, cenn_method method, int steps)
{
    EACH_NUMBER (motion->shape, i, j, t) {
        const real drive = *lane(motion->drive, motion->shape, i, j, t);
        real x = *lane(motion->x, motion->shape, i, j, t);
        for (int s = 0; s < steps && !is_frozen(motion, i, j, t); s++)
            x = step_alone(method, motion->step, *cell(motion->a, 0, 0), drive, x);
        *lane(motion->out, motion->shape, i, j, t) = x;
    }
}

void KERNEL(euler_forward)(const EulerStep *step, const void *drive, void *x, void *y_next)
{
    const Shape shape = step->shape, taps = {step->k, step->k, step->k};
    const ptrdiff_t r = step->k / 2;
    EACH_NUMBER (shape, i, j, t) {
        real *own = lane(x, shape, i, j, t), sum = *lane(drive, shape, i, j, t);
        for (ptrdiff_t l = -r; l <= r; l++)
            for (ptrdiff_t m = -r; m <= r; m++)
                sum = multiply_add(*lane(step->a, taps, r + l, r + m, t),
                                   *lane(step->y, shape, i + l, j + m, t), sum);
        *own = multiply_add((real)step->length, sum - *own, *own);
        if (step->full_range)
            *own = saturate(*own);
        *lane(y_next, shape, i, j, t) = piecewise_linear((real)step->slope, *own);
    }
}

void KERNEL(euler_backward)(const EulerStep *step, const EulerGradients *gradients)
{
    const Shape shape = step->shape, taps = {step->k, step->k, step->k};
    const ptrdiff_t r = step->k / 2;
    EACH_NUMBER (shape, n, j, t) {
        const ptrdiff_t i = euler_row(step, n);
        const real y = *lane(step->y, shape, i, j, t), own = *lane(gradients->grad, shape, i, j, t);
        const real *row_sums = (real *)gradients->tap_sums + i * gradients->sums_spacing * LANES;
        real sum = 0;
        for (ptrdiff_t l = -r; l <= r; l++) {
            for (ptrdiff_t m = -r; m <= r; m++) {
                const real seen = *lane(gradients->grad, shape, i + l, j + m, t);
                real *tap_sum = lane(row_sums, taps, r - l, r - m, t);
                sum = multiply_add(*lane(step->a, taps, r - l, r - m, t), seen, sum);
                *tap_sum = multiply_add(y, seen, *tap_sum);
            }
        }
        const real delta = delta_of((cenn_activation){CENN_ACTIVATION_PWL, step->slope}, sum, y);
        *lane(gradients->grad_sum, shape, i, j, t) += own;
        *lane(gradients->earlier, shape, i, j, t) =
            step->full_range && fabs(y) >= 1 ? 0
                                             : multiply_add((real)step->length, delta - own, own);
    }
}

void KERNEL(mark_changes)(Shape shape, const void *before, const void *after, LaneSet *rows,
                          LaneSet *cols)
{
    EACH_NUMBER (shape, i, j, t) {
        const LaneSet changed =
            (LaneSet)((*lane(before, shape, i, j, t) != *lane(after, shape, i, j, t)) << t);
        rows[i] |= changed;
        cols[j] |= changed;
    }
}

double KERNEL(top_speed)(Shape shape, double step, const void *x, void *dxdt)
{
    double top = 0;
    EACH_NUMBER (shape, i, j, t) {
        real *rate = lane(dxdt, shape, i, j, t);
        const real own = *lane(x, shape, i, j, t);
        *rate = multiply_add((real)step, *rate, own) == own ? 0 : (real)fabs(*rate);
        top = isfinite(*rate) ? fmax(top, *rate) : INFINITY;
    }
    return top;
}

double KERNEL(top_error)(Shape shape, double rtol, double atol, const void *x, const void *rough)
{
    double top = 0;
    EACH_NUMBER (shape, i, j, t) {
        const real own = *lane(x, shape, i, j, t);
        const real apart = own - *lane(rough, shape, i, j, t);
        const real error = (apart < 0 ? -apart : apart) /
                           multiply_add((real)rtol, own < 0 ? -own : own, (real)atol);
        top = isfinite(error) ? fmax(top, error) : INFINITY;
    }
    return top;
}
