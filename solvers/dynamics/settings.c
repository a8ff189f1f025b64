#include "solvers/dynamics/settings.h"

#include <stdlib.h>

#define MAX_STEPS 0x1p53

enum {
    MOST_ROUND_REACH = 64 /* cells; longer rounds would leave too little to skip */
};

static cenn_status check_arguments(const cenn_simulation *s, const cenn_plane *u,
                                   const cenn_plane *state)
{
    Checks checks = {0};
    start_checks(&checks, state, false);
    check_output(&checks, state);
    if (s->a.data)
        check_template(&checks, &s->a, s->a.rows);
    if (s->b.data) {
        check_template(&checks, &s->b, s->b.rows);
        check_input(&checks, u);
    }
    if (s->bias_map.data)
        check_input(&checks, &s->bias_map);
    if (s->frozen.data)
        check_input(&checks, &s->frozen);
    check_boundary(&checks, s->boundary);
    require(&checks,
            is_method(s->method) && is_positive(s->step) &&
                (s->time == CENN_UNTIL_SETTLED || is_within(s->time / s->step, 0, MAX_STEPS)) &&
                is_within(s->max_time / s->step, 0, MAX_STEPS) && is_positive(s->tolerance) &&
                is_thread_count(s->threads) && s->frame_steps > 0,
            CENN_ERROR_ARGUMENT);
    return checks.status;
}

/* Copies the smallest centred box that holds every tap other than 0. Returns Σ |tap|. */
static double trim_template(cenn_plane *weights, void *storage, cenn_type type)
{
    const ptrdiff_t k = weights->data ? (ptrdiff_t)weights->rows : 0, centre = k / 2;
    Reach r = {0, 0};
    double total = 0;
    for (ptrdiff_t l = 0; l < k; l++) {
        for (ptrdiff_t m = 0; m < k; m++) {
            const double tap = value_at(weights, (size_t)l, (size_t)m);
            total += fabs(tap);
            if (tap != 0)
                r = (Reach){max_index(r.rows, labs(l - centre)),
                            max_index(r.cols, labs(m - centre))};
        }
    }
    const cenn_plane trimmed = {storage, type, (size_t)(2 * r.rows + 1), (size_t)(2 * r.cols + 1),
                                2 * r.cols + 1};
    if (k)
        copy_cells(&trimmed, weights, centre - r.rows, centre - r.cols);
    *weights = trimmed;
    return total;
}

static void size_rounds(Settings *settings)
{
    const cenn_simulation *s = &settings->simulation;
    const Reach a = reach_of(&s->a);
    const ptrdiff_t stages = s->method == CENN_METHOD_RK4 ? RK4_STAGES : 1;
    ptrdiff_t steps = CENN_SETTLE_STEPS;
    while (steps * stages * max_index(a.rows, a.cols) > MOST_ROUND_REACH)
        steps /= 2;
    settings->round_steps = (uint64_t)steps;
    settings->round_reach = (Reach){steps * stages * a.rows, steps * stages * a.cols};
}

static void count_steps(Settings *settings, const cenn_plane *state)
{
    const cenn_simulation *s = &settings->simulation;
    const double cap =
        s->max_time > 0 ? s->max_time : 1000 + 2 * (double)(state->rows * state->cols);
    settings->until_settled = s->time == CENN_UNTIL_SETTLED;
    settings->end_time = settings->until_settled ? cap : s->time;
    /* 0.3 / 0.1 is three steps, whichever way it rounds. */
    const double exact = fmin(settings->end_time / s->step, MAX_STEPS), slack = exact * 0x1p-48;
    const double steps = ceil(exact - slack);
    settings->steps = (uint64_t)steps;
    settings->last_step = s->step;
    if (is_discrete(s->method))
        settings->end_time = steps;
    else if (steps - exact > slack)
        settings->last_step = settings->end_time - (steps - 1) * s->step;
}

cenn_status cenn_adopt_simulation(Settings *settings, const cenn_simulation *given,
                                  const cenn_plane *u, const cenn_plane *state)
{
    *settings = (Settings){.simulation = CENN_SIMULATION_INIT};
    cenn_simulation *s = &settings->simulation;
    if (!adopt_options(s, given))
        return CENN_ERROR_ARGUMENT;
    if (is_discrete(s->method))
        s->step = 1;
    const cenn_status status = check_arguments(s, u, state);
    if (status)
        return status;
    count_steps(settings, state);
    settings->state = *state;

    /* The true solution stays within the larger of x(0) and what can drive a cell. */
    double (*largest)(const cenn_plane *) = cenn_kernels(state->type)->largest;
    const double outside = s->boundary.kind == CENN_BOUNDARY_FIXED ? fabs(s->boundary.value) : 0;
    const double input = s->b.data ? largest(u) : 0;
    const double feedback = trim_template(&s->a, &settings->taps[0], state->type),
                 control = trim_template(&s->b, &settings->taps[1], state->type);
    const double bound = largest(state) + feedback * (1 + outside) + control * (input + outside) +
                         fabs(s->bias) + (s->bias_map.data ? largest(&s->bias_map) : 0);
    settings->speed_limit = 8 * bound;
    settings->u = control > 0 ? u : NULL;
    size_rounds(settings);
    const bool finite = isfinite(bound) && (!s->frozen.data || isfinite(largest(&s->frozen)));
    return finite ? CENN_OK : CENN_ERROR_NOT_FINITE;
}
