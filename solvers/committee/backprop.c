/*
 * Backprop and Quickprop on the function tanh(Σ vᵢ·tanh(Wᵢ·ξ)), with the whole batch in each step.
 * That function is odd, so each pattern is multiplied by its label, and every target is positive.
 */
#include "solvers/committee/fit.h"
#include "solvers/options.h"
#include "solvers/progress.h"
#include "solvers/random.h"

#define MOMENTUM 0.9F
#define FIXED_OUTPUT_WEIGHT 1.0F
/* Fahlman's constants: the most that a step may grow, the weight decay, and an offset for σ'. */
#define MAX_GROWTH 1.75F
#define DECAY 1e-6F
#define FLAT_SPOT 0.1F

typedef struct {
    cenn_backprop_options options;
    CommitteeFit fit;
    size_t hidden, inputs;
    /* These have a row for each hidden unit: its input weights, and then its output weight. */
    cenn_plane values, slopes, last_slopes, steps;
    /* A column for each pattern; the backward pass overwrites them with δ. */
    cenn_plane units, output;
    float output_weights[CENN_MAX_HIDDEN];
} Backprop;

static const cenn_activation smooth = {CENN_ACTIVATION_TANH, 0};

static cenn_plane input_weights(const Backprop *d, const cenn_plane *parameters)
{
    return view_of(parameters, (Box){{0, (ptrdiff_t)d->hidden}, {0, (ptrdiff_t)d->inputs}});
}

/* Returns the number of errors. */
static size_t forward(Backprop *d)
{
    const Kernels *kernels = d->fit.kernels;
    const cenn_plane weights = input_weights(d, &d->values);
    const cenn_plane v = cenn_plane_f32(d->output_weights, 1, d->hidden, 0);
    for (size_t unit = 0; unit < d->hidden; unit++)
        d->output_weights[unit] = (float)value_at(&d->values, unit, d->inputs);
    kernels->product(&weights, &d->fit.columns, &d->units);
    kernels->activate(smooth, &d->units, &d->units);
    kernels->product(&v, &d->units, &d->output);
    kernels->activate(smooth, &d->output, &d->output);
    size_t errors = 0;
    for (size_t p = 0; p < d->fit.count; p++)
        errors += !(((float *)d->output.data)[p] > 0);
    return errors;
}

/* Sets `slopes` to the negative gradient of the mean error. */
static void backward(Backprop *d)
{
    const Kernels *kernels = d->fit.kernels;
    const cenn_backprop_rule rule = d->options.rule;
    const float share = 1 / (float)d->fit.count,
                floor = rule == CENN_BACKPROP_QUICK ? FLAT_SPOT : 0;
    const float target = (float)d->options.target;
    float *output = d->output.data;
    for (size_t p = 0; p < d->output.cols; p++) {
        const float error = target - output[p];
        output[p] = share * (rule == CENN_BACKPROP_FOURTH ? error * error * error : error) *
                    (1 - output[p] * output[p] + floor);
    }
    for (size_t unit = 0; unit < d->hidden; unit++) {
        const cenn_plane row = row_of(&d->units, unit);
        set_value(&d->slopes, unit, d->inputs,
                  rule == CENN_BACKPROP_FOURTH ? 0 : kernels->dot(&d->output, &row));
        kernels->activate_backward(smooth, &d->output, &row, &row);
        kernels->rescale(d->output_weights[unit], 0, &row, &row);
    }
    const cenn_plane slopes = input_weights(d, &d->slopes);
    kernels->product(&d->units, &d->fit.patterns, &slopes);
}

/*
 * Steps to the minimum of the parabola that fits the last two slopes. It adds a step of plain
 * descent if the slope still points the way of the last step.
 */
static float quickprop_step(float rate, float slope, float last_slope, float last_step)
{
    const float plain = slope * last_step >= 0 ? rate * slope : 0;
    if (last_step == 0)
        return plain;
    const float direction = last_step > 0 ? 1 : -1;
    if (direction * slope >= MAX_GROWTH / (1 + MAX_GROWTH) * direction * last_slope)
        return plain + MAX_GROWTH * last_step;
    return plain + last_step * slope / (last_slope - slope);
}

static void move(Backprop *d)
{
    float *values = d->values.data, *steps = d->steps.data, *last_slopes = d->last_slopes.data;
    const float *slopes = d->slopes.data, rate = (float)d->options.rate;
    for (size_t w = 0; w < d->values.rows * d->values.cols; w++) {
        if (d->options.rule == CENN_BACKPROP_QUICK) {
            const float slope = slopes[w] - DECAY * values[w];
            steps[w] = quickprop_step(rate, slope, last_slopes[w], steps[w]);
            last_slopes[w] = slope;
        } else {
            steps[w] = MOMENTUM * steps[w] + rate * slopes[w];
        }
        values[w] += steps[w];
    }
}

static void start(Backprop *d)
{
    Random random = random_stream(d->options.seed, 0, 0);
    for (size_t unit = 0; unit < d->hidden; unit++) {
        for (size_t j = 0; j <= d->inputs; j++)
            set_value(&d->values, unit, j, 0.5 * random_signed(&random));
        if (d->options.rule == CENN_BACKPROP_FOURTH)
            set_value(&d->values, unit, d->inputs, FIXED_OUTPUT_WEIGHT);
    }
}

static cenn_status descend(Backprop *d, const cenn_plane *weights, float *output_weights,
                           cenn_committee_outcome *outcome)
{
    const cenn_backprop_options *options = &d->options;
    *outcome = (cenn_committee_outcome){.errors = SIZE_MAX};
    Progress progress;
    progress_start(&progress, options->progress, options->user, (double)options->max_steps);
    /* If the weights overflow, the run ends like any other that has failed to learn. */
    for (; is_finite_plane(&d->values); outcome->steps++) {
        const size_t errors = forward(d);
        if (errors < outcome->errors) {
            outcome->errors = errors;
            copy_cells(weights, &d->values, 0, 0);
            memcpy(output_weights, d->output_weights, d->hidden * sizeof(float));
        }
        if (errors == 0 || outcome->steps == options->max_steps || progress.status)
            break;
        backward(d);
        move(d);
        progress_advance(&progress, 1, 0);
    }
    return progress_finish(&progress);
}

cenn_status cenn_backprop(const cenn_backprop_options *options, const cenn_plane *patterns,
                          const int *labels, const cenn_plane *weights, float *output_weights,
                          cenn_committee_outcome *outcome)
{
    Backprop d = {.options = CENN_BACKPROP_OPTIONS_INIT};
    const cenn_backprop_options *o = &d.options;
    Checks checks = {0};
    start_checks(&checks, weights, false);
    require(&checks,
            (!options || adopt_options(&d.options, options)) && output_weights &&
                is_within(o->rule, 0, CENN_BACKPROP_QUICK) && is_positive(o->rate) &&
                o->target > 0 && o->target <= 1,
            CENN_ERROR_ARGUMENT);
    check_output(&checks, weights);
    require(&checks, checks.rows <= CENN_MAX_HIDDEN, CENN_ERROR_SHAPE);
    check_patterns(&checks, patterns, CENN_MAX_PATTERNS);
    check_signs(&checks, labels, checks.rows);
    require(&checks, CENN_HAVE_SLEEF, CENN_ERROR_NEEDS_SLEEF);
    if (checks.status || !require(&checks, weights->type == CENN_F32, CENN_ERROR_TYPE))
        return checks.status;

    d.hidden = weights->rows;
    d.inputs = weights->cols;
    Arena arena = {0};
    cenn_fit_init(&d.fit, &arena, NULL, d.hidden, patterns, labels, 1);
    cenn_plane *parameters[] = {&d.values, &d.slopes, &d.last_slopes, &d.steps};
    for (size_t p = 0; p < sizeof parameters / sizeof(cenn_plane *); p++)
        *parameters[p] = arena_plane(&arena, CENN_F32, d.hidden, d.inputs + 1);
    d.units = d.fit.fields;
    d.output = arena_plane(&arena, CENN_F32, 1, d.units.cols);
    if (require(&checks, !arena.failed, CENN_ERROR_MEMORY)) {
        start(&d);
        checks.status =
            descend(&d, weights, output_weights, outcome ? outcome : &(cenn_committee_outcome){0});
    }
    arena_release(&arena);
    return checks.status;
}
