#include "solvers/dynamics/settings.h"

#include <stdlib.h>

enum {
    MOST_ROUND_REACH = 64 /* cells; longer rounds would leave too little to skip */
};

static void check_term_planes(Checks *checks, const cenn_simulation *s, const cenn_plane *u)
{
    const size_t rows = checks->rows;
    for (size_t t = 0; t < s->term_count; t++) {
        const cenn_term *term = &s->terms[t];
        if (term_needs_input(term))
            check_input(checks, u ? u : &(cenn_plane)CENN_NO_PLANE);
        checks->rows = rows * term->weights.rows * term->weights.cols;
        if (term->maps.data)
            check_input(checks, &term->maps);
        checks->rows = rows;
        expect(checks, delay_of(term) / s->step <= CENN_MAX_DELAY_STEPS, CENN_ERROR_ARGUMENT);
    }
}

static cenn_status check_arguments(const cenn_simulation *s, const cenn_plane *u,
                                   const cenn_plane *state, const cenn_plane *out)
{
    const cenn_status status = state && out ? cenn_check_terms(s) : CENN_ERROR_ARGUMENT;
    if (status)
        return status;
    Checks checks = {0};
    start_checks(&checks, state, false);
    check_output(&checks, out);
    if (out != state)
        check_input(&checks, state);
    expect(&checks, checks.rows % count_layers(s) == 0, CENN_ERROR_SHAPE);
    checks.rows /= count_layers(s);
    check_term_planes(&checks, s, u);
    check_activation(&checks, output_of(s));
    if (s->sides)
        check_boundary(&checks, *s->sides);
    if (s->a.data)
        check_square(&checks, &s->a, s->a.rows);
    if (s->b.data) {
        check_square(&checks, &s->b, s->b.rows);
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
    for (size_t l = 0; k && l < trimmed.rows; l++)
        for (size_t m = 0; m < trimmed.cols; m++)
            set_value(
                &trimmed, l, m,
                value_at(weights, (size_t)(centre - r.rows) + l, (size_t)(centre - r.cols) + m));
    *weights = trimmed;
    return total;
}

static void size_rounds(Settings *settings)
{
    const cenn_simulation *s = &settings->simulation;
    const Reach a = settings->system.reach;
    const ptrdiff_t stages = stages_of(s);
    ptrdiff_t steps = CENN_SETTLE_STEPS;
    while (steps * stages * max_index(a.rows, a.cols) > MOST_ROUND_REACH)
        steps /= 2;
    settings->round_steps = (uint64_t)steps;
    settings->round_reach = (Reach){steps * stages * a.rows, steps * stages * a.cols};
}

void cenn_count_steps(Settings *settings, const cenn_plane *state)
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

static bool is_in_a_or_b(const cenn_term *term)
{
    return is_own_linear(term, 0, CENN_SIGNAL_OUTPUT) || is_own_linear(term, 0, CENN_SIGNAL_INPUT);
}

static bool is_linear(const cenn_simulation *s)
{
    bool linear = count_layers(s) == 1 && cell_of(s, 0).tau == 1 && !s->output;
    for (size_t t = 0; t < s->term_count; t++)
        linear &= is_in_a_or_b(&s->terms[t]) || !term_moves(&s->terms[t]);
    return linear;
}

static bool plan_system(Settings *settings)
{
    const cenn_simulation *s = &settings->simulation;
    System *system = &settings->system;
    system->layer_count = count_layers(s);
    system->reach = reach_of(&s->a);
    system->input_reach = reach_of(&s->b);
    for (size_t m = 0; m < system->layer_count; m++)
        system->layers[m] = (LayerPlan){.bias = cell_of(s, m).bias + (m ? 0 : s->bias),
                                        .rate = is_discrete(s->method) ? 1 : 1 / cell_of(s, m).tau};
    system->layers[0].driven = settings->linear || settings->has_control || s->bias_map.data;
    if ((s->term_count || !settings->linear) && !cenn_system_reserve(system, s))
        return false;
    const cenn_term a = {.weights = s->a, .neighbour = CENN_SIGNAL_OUTPUT};
    if (!settings->linear)
        cenn_system_add(system, &a, settings->state.type, s->step);
    for (size_t t = 0; t < s->term_count; t++)
        if (!is_in_a_or_b(&s->terms[t]))
            cenn_system_add(system, &s->terms[t], settings->state.type, s->step);
    for (LayerPlan *layer = system->layers; layer < system->layers + system->layer_count; layer++) {
        layer->first_slot = system->slot_count;
        system->slot_count += count_slots(layer, s);
    }
    return true;
}

/* From Σ |A| and Σ |B|. A linear layer's true solution stays within x(0) and its drive's reach. */
static cenn_status bound_speed(Settings *settings, double feedback, double control,
                               const cenn_plane *u)
{
    const cenn_simulation *s = &settings->simulation;
    double (*largest)(const cenn_plane *) = cenn_kernels(settings->state.type)->largest;
    const double input = u ? largest(u) : 0, outside = settings->outside;
    const double bound = largest(&settings->layers) + feedback * (1 + outside) +
                         control * (input + outside) + fabs(settings->system.layers[0].bias) +
                         (s->bias_map.data ? largest(&s->bias_map) : 0);
    const bool bounded = settings->linear && !settings->system.term_count;
    settings->speed_limit = bounded ? 8 * bound : DBL_MAX;
    const bool finite = isfinite(bound) && (!s->frozen.data || isfinite(largest(&s->frozen)));
    return finite ? CENN_OK : CENN_ERROR_NOT_FINITE;
}

cenn_status cenn_adopt_simulation(Settings *settings, const cenn_simulation *given,
                                  const cenn_plane *u, const cenn_plane *state,
                                  const cenn_plane *out)
{
    *settings = (Settings){.simulation = CENN_SIMULATION_INIT};
    cenn_simulation *s = &settings->simulation;
    if (!adopt_options(s, given))
        return CENN_ERROR_ARGUMENT;
    if (is_discrete(s->method))
        s->step = 1;
    const cenn_status status = check_arguments(s, u, state, out);
    if (status)
        return status;
    settings->layers = *state;
    settings->state = grid_in(state, state->rows / count_layers(s), 0);
    settings->linear = out == state && is_linear(s);
    const Boundaries edge = settings->boundaries =
        (Boundaries){s->boundary, s->sides ? *s->sides : s->boundary};
    const double ends = fixed_magnitude(edge.ends), sides = fixed_magnitude(edge.sides);
    settings->outside = isnan(ends) || ends > sides ? ends : sides;
    cenn_count_steps(settings, &settings->state);

    const bool reads_input = s->b.data;
    double gathered[2][CENN_MAX_K * CENN_MAX_K];
    if (s->term_count) {
        s->a = cenn_gather_taps(s, 0, CENN_SIGNAL_OUTPUT, gathered[0]);
        s->b = cenn_gather_taps(s, 0, CENN_SIGNAL_INPUT, gathered[1]);
    }
    const double feedback = trim_template(&s->a, &settings->taps[0], state->type),
                 control = trim_template(&s->b, &settings->taps[1], state->type);
    settings->has_control = control > 0;
    settings->u = settings->has_control ? u : NULL;
    for (size_t t = 0; t < s->term_count; t++)
        settings->u = term_needs_input(&s->terms[t]) ? u : settings->u;
    if (!plan_system(settings))
        return CENN_ERROR_MEMORY;
    size_rounds(settings);
    if (out != state)
        return settings->system.longest_delay > 0 ? CENN_ERROR_ARGUMENT : CENN_OK;
    return bound_speed(settings, feedback, control, reads_input ? u : settings->u);
}

void cenn_release_settings(Settings *settings)
{
    free(settings->system.terms);
}
