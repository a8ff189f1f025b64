#include "solvers/dynamics/settings.h"

#include <stdlib.h>

#include "solvers/dynamics/runge_kutta.h"

enum {
    MOST_ROUND_REACH = 64 /* in cells; longer rounds would leave too little of the grid to skip */
};

static void check_term_planes(Checks *checks, const cenn_simulation *s, const cenn_plane *u)
{
    const size_t rows = checks->rows;
    for (size_t t = 0; t < s->term_count; t++) {
        const cenn_term *term = &s->terms[t];
        const Term whole = term_at(s, t);
        if (term_sees(&whole, CENN_SIGNAL_INPUT))
            check_input(checks, u ? u : &(cenn_plane)CENN_NO_PLANE);
        checks->rows = rows * term->weights.rows * term->weights.cols;
        if (term->maps.data)
            check_input(checks, &term->maps);
        checks->rows = rows;
        expect(checks, delay_of(term) / s->step <= CENN_MAX_DELAY_STEPS, CENN_ERROR_ARGUMENT);
    }
    checks->rows = s->tau_map.rows == rows ? rows : rows * count_layers(s);
    if (s->tau_map.data)
        check_input(checks, &s->tau_map);
    checks->rows = rows;
}

const char *cenn_method_obstacle(const cenn_simulation *simulation)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    if (!adopt_options(&s, simulation) || s.method != CENN_METHOD_RK45 || cenn_check_terms(&s))
        return NULL;
    for (size_t t = 0; t < s.term_count; t++) {
        const cenn_term *term = &s.terms[t];
        if (delay_of(term) > 0)
            return "a delay";
        if (has_jumps(term->f) &&
            (term->neighbour > CENN_SIGNAL_INPUT || term->centre > CENN_SIGNAL_INPUT))
            return "a function of steps on x or y";
    }
    return s.output == CENN_OUTPUT_SIGN         ? "the sign output"
           : s.output == CENN_OUTPUT_FULL_RANGE ? "full-range cells"
                                                : NULL;
}

void cenn_check_first_layer(Checks *checks, const cenn_simulation *s)
{
    if (s->sides)
        check_boundary(checks, *s->sides);
    if (s->a.data)
        check_square(checks, &s->a, s->a.rows);
    if (s->b.data)
        check_square(checks, &s->b, s->b.rows);
    if (s->bias_map.data)
        check_input(checks, &s->bias_map);
    if (s->frozen.data)
        check_input(checks, &s->frozen);
    check_boundary(checks, s->boundary);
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
    cenn_check_first_layer(&checks, s);
    if (s->b.data)
        check_input(&checks, u);
    require(&checks,
            is_method(s->method) && is_positive(s->step) &&
                (s->time == CENN_UNTIL_SETTLED || is_within(s->time / s->step, 0, MAX_STEPS)) &&
                is_within(s->max_time / s->step, 0, MAX_STEPS) && is_positive(s->tolerance) &&
                is_thread_count(s->threads) && s->frame_steps > 0,
            CENN_ERROR_ARGUMENT);
    if (s->method == CENN_METHOD_RK45 && out == state)
        expect(&checks,
               is_within(s->rtol, 0, 1) && is_positive(s->atol) && !cenn_method_obstacle(s),
               CENN_ERROR_ARGUMENT);
    return checks.status;
}

/* Whether a term can be added into A or B, whichever weighs `signal`. */
static bool is_part_of(const Term *term, cenn_signal signal)
{
    return is_plain(term, 0, signal) && !term->given.maps.data;
}

/* `sums` is CENN_MAX_K square, and `reach` grows to take in the weights. */
static void add_centred(double sums[][CENN_MAX_K], Reach *reach, const cenn_plane *weights)
{
    const Reach own = reach_of(weights);
    const ptrdiff_t centre = CENN_MAX_K / 2;
    *reach = wider_reach(*reach, own);
    for (ptrdiff_t l = -own.rows; l <= own.rows; l++)
        for (ptrdiff_t m = -own.cols; m <= own.cols; m++)
            sums[centre + l][centre + m] +=
                value_at(weights, (size_t)(own.rows + l), (size_t)(own.cols + m));
}

/*
 * Replaces A or B by its sum with the terms of its kind, in the smallest centred box that holds
 * every tap other than 0. Returns Σ |tap|.
 */
static double gather_template(cenn_plane *weights, const cenn_simulation *s, cenn_signal signal,
                              void *storage, cenn_type type)
{
    const ptrdiff_t centre = CENN_MAX_K / 2;
    double sums[CENN_MAX_K][CENN_MAX_K] = {{0}};
    Reach given = {0, 0};
    if (weights->data)
        add_centred(sums, &given, weights);
    for (size_t t = 0; t < s->term_count; t++) {
        const Term term = term_at(s, t);
        if (is_part_of(&term, signal))
            add_centred(sums, &given, &term.given.weights);
    }
    const cenn_plane sum =
        cenn_plane_f64(&sums[centre - given.rows][centre - given.cols],
                       (size_t)(2 * given.rows + 1), (size_t)(2 * given.cols + 1), CENN_MAX_K);
    const Reach r = nonzero_reach(&sum);
    *weights = (cenn_plane){storage, type, (size_t)(2 * r.rows + 1), (size_t)(2 * r.cols + 1),
                            2 * r.cols + 1};
    for (ptrdiff_t l = -r.rows; l <= r.rows; l++)
        for (ptrdiff_t m = -r.cols; m <= r.cols; m++)
            set_value(weights, (size_t)(r.rows + l), (size_t)(r.cols + m),
                      sums[centre + l][centre + m]);
    return totals_of(&sum).magnitude;
}

double cenn_time_allowed(const cenn_simulation *s, double time, const cenn_plane *grid)
{
    if (time != CENN_UNTIL_SETTLED)
        return time;
    return s->max_time > 0 ? s->max_time : 1000 + 2 * (double)(grid->rows * grid->cols);
}

Schedule cenn_plan_steps(const cenn_simulation *s, double time)
{
    /* The slack makes 0.3 / 0.1 three steps, whichever way the quotient rounds. */
    const double exact = fmin(time / s->step, MAX_STEPS), slack = exact * 0x1p-48;
    const double steps = ceil(exact - slack);
    if (is_discrete(s->method))
        return (Schedule){(uint64_t)steps, steps, s->step};
    return (Schedule){(uint64_t)steps, time,
                      steps - exact > slack ? time - (steps - 1) * s->step : s->step};
}

static bool is_linear(const cenn_simulation *s)
{
    bool linear = count_layers(s) == 1 && cell_model_of(s, 0).tau == 1 && !s->output &&
                  !s->tau_map.data && s->method != CENN_METHOD_RK45;
    for (size_t t = 0; t < s->term_count; t++) {
        const Term term = term_at(s, t);
        linear &= is_part_of(&term, CENN_SIGNAL_OUTPUT) || !term_moves(&term);
    }
    return linear;
}

static bool plan_terms(Settings *settings, const cenn_plane *u)
{
    const cenn_simulation *s = &settings->simulation;
    const cenn_type type = settings->state.type;
    System *system = &settings->system;
    system->layer_count = count_layers(s);
    system->reach = reach_of(&s->a);
    system->input_reach = reach_of(&s->b);
    for (size_t m = 0; m < system->layer_count; m++)
        system->layers[m] =
            (LayerPlan){.bias = cell_model_of(s, m).bias + (m ? 0 : s->bias),
                        .rate = is_discrete(s->method) ? 1 : 1 / cell_model_of(s, m).tau};
    system->layers[0].driven = settings->linear || settings->control > 0 || s->bias_map.data;
    if ((s->term_count || !settings->linear) && !cenn_system_reserve(system, s))
        return false;
    if (!settings->linear)
        cenn_system_add(system, (Term){.given = {.weights = s->a, .neighbour = CENN_SIGNAL_OUTPUT}},
                        type, s->step);
    bool needs_input = settings->control > 0;
    for (size_t t = 0; t < s->term_count; t++) {
        const Term term = term_at(s, t);
        needs_input |= term_sees(&term, CENN_SIGNAL_INPUT);
        if (!is_part_of(&term, CENN_SIGNAL_OUTPUT) && !is_part_of(&term, CENN_SIGNAL_INPUT))
            cenn_system_add(system, term, type, s->step);
    }
    if (needs_input)
        settings->u = *u;
    /* A new input must not borrow a state's plane while that holds a delay's history. */
    system->keeps_input |= needs_input && system->longest_delay > 0;
    return true;
}

/* The vector kernels lose a NaN when they clamp what they load, so `has_nan` forbids that. */
static void plan_passes(Settings *settings, bool has_nan)
{
    const cenn_simulation *s = &settings->simulation;
    System *system = &settings->system;
    const Reach reach = system->reach;
    const bool lone = !reach.rows && !reach.cols, uncoupled = lone && settings->linear;
    settings->stages = uncoupled ? 1 : tableau_of(s->method)->stages;
    /* Clamping states as they are loaded saves a pass, but would clamp a fixed boundary too. */
    const bool slides = settings->stages == 1 && s->a.rows <= 3 && s->a.cols <= 3;
    settings->keeps_outputs =
        has_nan || output_of(s).kind != CENN_ACTIVATION_PWL ||
        (!uncoupled && (settings->outside > 1 || (settings->linear && !slides)));
    settings->in_place = uncoupled || (settings->linear && settings->keeps_outputs);
    settings->repeats = uncoupled || (lone && system->layer_count == 1 && !system->longest_delay &&
                                      !settings->keeps_outputs && settings->stages == 1);
    for (LayerPlan *layer = system->layers; layer < system->layers + system->layer_count; layer++) {
        layer->first_slot = system->slot_count;
        layer->ring = settings->in_place ? 1 : layer->history + 2;
        layer->slot_count = layer->ring + (settings->stages > 1);
        system->slot_count += layer->slot_count;
    }
    ptrdiff_t passes = (ptrdiff_t)CENN_SETTLE_STEPS * settings->stages;
    while (passes > settings->stages &&
           passes * max_index(reach.rows, reach.cols) > MOST_ROUND_REACH)
        passes /= 2;
    settings->round_steps = (uint64_t)(passes / settings->stages);
    settings->round_reach = (Reach){passes * reach.rows, passes * reach.cols};
}

/* A linear layer's exact solution is bounded by x(0) and by the most that its terms can add. */
cenn_status cenn_bound_speed(Settings *settings, const cenn_plane *u)
{
    const cenn_simulation *s = &settings->simulation;
    double (*largest)(const cenn_plane *) = cenn_kernels(settings->state.type)->largest;
    const double input = u->data ? largest(u) : 0, outside = settings->outside;
    const double bound = largest(&settings->layers) + settings->feedback * (1 + outside) +
                         settings->control * (input + outside) +
                         fabs(settings->system.layers[0].bias) +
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
    cenn_status status = check_arguments(s, u, state, out);
    if (!status && s->method == CENN_METHOD_RK45 && out == state)
        status = cenn_step_limit(s, &settings->step_limit);
    if (status)
        return status;
    if (is_discrete(s->method))
        s->tau_map.data = NULL;
    settings->layers = *state;
    settings->state = grid_in(state, state->rows / count_layers(s), 0);
    settings->linear = out == state && is_linear(s);
    const Boundaries edge = settings->boundaries = boundaries_in(s);
    const double ends = fixed_magnitude(edge.ends), sides = fixed_magnitude(edge.sides);
    settings->outside = isnan(ends) || ends > sides ? ends : sides;

    const bool has_b = s->b.data;
    settings->feedback =
        gather_template(&s->a, s, CENN_SIGNAL_OUTPUT, &settings->taps[0], state->type);
    settings->control =
        gather_template(&s->b, s, CENN_SIGNAL_INPUT, &settings->taps[1], state->type);
    if (!plan_terms(settings, u))
        return CENN_ERROR_MEMORY;
    /* A run refuses a NaN below, but a single evaluation must spread it. */
    plan_passes(settings, out != state && (isnan(settings->outside) || !is_finite_plane(state)));
    if (out != state)
        return settings->system.longest_delay > 0 ? CENN_ERROR_ARGUMENT : CENN_OK;
    return cenn_bound_speed(settings, has_b ? u : &settings->u);
}

bool cenn_copy_maps(Settings *settings)
{
    cenn_simulation *s = &settings->simulation;
    cenn_plane *maps[CENN_MAX_TERMS + 4] = {&s->bias_map, &s->frozen, &s->tau_map};
    size_t count = 3, bytes = 1;
    for (size_t t = 0; t < settings->system.term_count; t++)
        maps[count++] = &settings->system.terms[t].given.maps;
    for (size_t n = 0; n < count; n++)
        bytes += maps[n]->data ? dense_bytes(maps[n]) : 0;
    char *spare = settings->own_maps = malloc(bytes);
    for (size_t n = 0; spare && n < count; n++) {
        if (maps[n]->data) {
            const cenn_plane given = *maps[n];
            *maps[n] = dense_like(&given, spare);
            copy_cells(maps[n], &given, 0, 0);
            spare += dense_bytes(&given);
        }
    }
    return spare;
}

void cenn_release_settings(Settings *settings)
{
    free(settings->system.terms);
    free(settings->own_maps);
}
