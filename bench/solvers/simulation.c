#include "bench/solvers/rows.h"

#include <cenn/cenn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/harness/check.h"
#include "bench/harness/pinning.h"
#include "bench/peers/plain/euler.h"
#include "bench/plugin.h"
#include "bench/roofline/roofline.h"
#include "solvers/random.h"
#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/template.h"

enum {
    STEPS = 256,
    CHECKED_STEPS = 8,
    DISC_SPACING = 48
};

typedef struct {
    Problem problem;
    char name[PATH_MAX]; /* of the template; empty for the restless one */
    cenn_template *template;
} Row;

typedef struct {
    const Row *row;
    cenn_simulation simulation;
    cenn_pool *pool;                       /* only for a batch */
    cenn_plane u, second, start, spare, x; /* with a ring of zeros for the plain loop */
    cenn_batch states;
    cenn_simulation_outcome *outcomes;
    int steps; /* of a rival */
    cenn_status status;
    void *memory;
} Grid;

/* A dense template that is antisymmetric about its centre, so that its waves never come to rest. */
static cenn_template *restless_template(size_t k)
{
    static const double half[] = {0.3, 0.9, -0.4, 1.1};
    double a[CENN_MAX_K * CENN_MAX_K], b = 1; /* so that u is the drive */
    const size_t centre = k * k / 2;
    for (size_t t = 0; t < centre; t++) {
        a[t] = half[t % 4] * 3 / (double)k;
        a[2 * centre - t] = -a[t];
    }
    a[centre] = k > 1 ? 1.2 : 0.99; /* or a lone cell would come to rest */
    const cenn_template_layer layer = {.tau = 1, .initial = CENN_INITIAL_SECOND_IMAGE};
    return template_create(&(cenn_template_spec){sizeof(cenn_template_spec),
                                                 .a = cenn_plane_f64(a, k, k, (ptrdiff_t)k),
                                                 .b = cenn_plane_f64(&b, 1, 1, 1), .layers = &layer,
                                                 .layer_count = 1, .step = 0.25,
                                                 .time = STEPS * 0.25},
                           or_exit);
}

/* Rings and discs of many sizes on white, with a few specks. */
static double picture_at(size_t i, size_t j, Random *specks)
{
    Random disc = random_stream(0, i / DISC_SPACING, j / DISC_SPACING);
    const double outer = 14 + 9 * random_signed(&disc), inner = outer * random_signed(&disc);
    const double distance = hypot((double)(i % DISC_SPACING) - DISC_SPACING * 0.5,
                                  (double)(j % DISC_SPACING) - DISC_SPACING * 0.5);
    return (inner < distance && distance < outer) != (random_below(specks, 50) == 0) ? 1 : -1;
}

/* The second image, for a template that starts from one, has a few of the first one's cells. */
static void fill_grid(Grid *grid)
{
    const Row *row = grid->row;
    const double faint = row->problem.k > 1 ? 0.1 : 0.001;
    Random random = {0};
    for (size_t i = 0; i < grid->u.rows; i++) {
        for (size_t j = 0; j < grid->u.cols; j++) {
            const double u =
                *row->name ? picture_at(i, j, &random) : faint * random_signed(&random);
            set_value(&grid->u, i, j, u);
            set_value(&grid->second, i, j,
                      !*row->name                  ? random_signed(&random)
                      : random_below(&random, 500) ? -1
                                                   : u);
        }
    }
    cenn_template_initial_state(row->template, &grid->u, &grid->second, &grid->start);
}

static void restart(const Grid *grid)
{
    cenn_plane x = grid->x;
    for (size_t n = 0; n < grid->states.count; n++, x.data = bytes_at(&x, (ptrdiff_t)x.rows, 0))
        grid->row->problem.variant->kernels[x.type]->rescale(1, 0, &grid->start, &x);
}

static bool has_plain_peer(const Row *row)
{
    const Problem *p = &row->problem;
    return CENN_HAVE_PEERS && !*row->name && !p->batch && !p->by_plugin && p->threads == 1 &&
           p->type == CENN_F32 && p->k == 3 && p->rows == p->cols && 2 < p->cols &&
           p->cols <= PLAIN_EULER_MAX_SIDE && !p->gap && is_zero_boundary(p->boundary);
}

static bool create_grid(Grid *grid, const Row *row, int threads)
{
    const Problem *p = &row->problem;
    const size_t stride = p->cols + (has_plain_peer(row) ? 2 : p->gap),
                 count = p->batch ? p->batch : 1;
    const size_t tall = template_spec(row->template).layer_count * p->rows;
    const size_t cells = (tall + 2) * stride + 2;
    *grid = (Grid){row, template_simulation(row->template, p->type, or_exit), .steps = STEPS,
                   .outcomes = calloc(count, sizeof *grid->outcomes),
                   .memory = calloc(5 * cells + (count - 1) * tall * stride, cell_bytes(p->type))};
    if (!grid->memory || !grid->outcomes || (p->batch && cenn_pool_open(threads, &grid->pool)))
        return false;
    cenn_plane *planes[] = {&grid->u, &grid->second, &grid->start, &grid->spare, &grid->x};
    for (size_t n = 0; n < 5; n++)
        *planes[n] =
            (cenn_plane){(char *)grid->memory + (n * cells + stride + 1) * cell_bytes(p->type),
                         p->type, n < 2 ? p->rows : tall, p->cols, (ptrdiff_t)stride};
    grid->states = cenn_batch_of(grid->x, count);
    fill_grid(grid);
    restart(grid);
    cenn_simulation *s = &grid->simulation;
    s->threads = threads;
    s->max_time = 1000 + 2 * (double)(p->rows + p->cols); /* the default could take hours */
    if (template_spec(row->template).needs_bias_map)
        s->bias_map = grid->second;
    return true;
}

static void destroy_grid(const Grid *grid)
{
    cenn_pool_close(grid->pool);
    free(grid->outcomes);
    free(grid->memory);
}

/* The template that never rests needs no restart: it goes on from where the last run ended. */
static void run_solver(void *context, size_t calls)
{
    Grid *g = context;
    const cenn_simulation *s = &g->simulation;
    while (calls-- && !g->status) {
        if (*g->row->name)
            restart(g);
        g->status = g->pool
                        ? cenn_batch_simulate(g->pool, s, &(cenn_batch){g->u, g->states.count, 0},
                                              &g->states, g->outcomes)
                        : cenn_simulate(s, &g->u, &g->x, g->outcomes);
    }
}

static void run_plain(void *context, size_t calls)
{
#if CENN_HAVE_PEERS
    const Grid *grid = context;
    const ptrdiff_t ring = grid->x.stride + 1;
    while (calls--)
        plain_euler(grid->simulation.a.data, (float *)grid->u.data - ring,
                    (float *)grid->x.data - ring, (float *)grid->spare.data - ring, grid->x.rows,
                    0.25F, grid->steps);
#else
    (void)context, (void)calls;
#endif
}

static void run_plugin(void *context, size_t calls)
{
    Grid *grid = context;
    const cenn_simulation *s = &grid->simulation;
    const cenn_plane *states[] = {&grid->x, &grid->spare};
    for (size_t n = 0; n < calls * (size_t)grid->steps && !grid->status; n++)
        grid->status =
            plugin_step(&s->a, s->boundary, s->step, states[n % 2], &grid->u, states[1 - n % 2]);
}

/* Checks a few of the rival's steps from the start against the scalar variant. */
static bool rival_agrees(HarnessState *state, Calls *rival, Grid own, Grid other)
{
    const Problem *p = &own.row->problem;
    restart(&own);
    restart(&other);
    poison(&other.spare);
    other.steps = CHECKED_STEPS;
    cenn_simulation brief = own.simulation;
    brief.time = CHECKED_STEPS * brief.step;
    cenn_isa_select("scalar");
    cenn_simulate(&brief, &own.u, &own.x, NULL);
    cenn_isa_select(p->variant->name);
    rival(&other, 1);
    if (other.status) {
        harness_fail(state, PLUGIN_DECLINED);
        return false;
    }
    const double error = largest_error(&own.x, &other.x);
    if (p->by_plugin)
        harness_counter(state, "error", error);
    return check_error(state, error, p->type, CHECKED_STEPS * p->k * p->k);
}

static size_t count_taps(const cenn_plane *weights)
{
    size_t count = 0;
    for (size_t t = 0; t < weights->rows * weights->cols; t++)
        count += value_at(weights, t / weights->cols, t % weights->cols) != 0;
    return count;
}

/* A multiply-add for each tap on a signal that changes, and one for each layer's step. */
static double flops_of_update(const cenn_simulation *s)
{
    size_t count = s->layer_count + count_taps(&s->a);
    for (const cenn_term *term = s->terms; term < s->terms + s->term_count; term++)
        if (term->neighbour > CENN_SIGNAL_INPUT || term->centre > CENN_SIGNAL_INPUT)
            count += count_taps(&term->weights);
    return 2 * (double)count;
}

static void time_runs(HarnessState *state, Grid *own, Work other)
{
    const Problem *p = &own->row->problem;
    const Work solver = {run_solver, own};
    const Timing timing = time_beside_limits(state, p, p->by_plugin ? other : solver,
                                             p->by_plugin ? solver : other, NULL);
    const double steps = (double)own->outcomes->steps, images = (double)own->states.count;
    const double cells = images * (double)(p->rows * p->cols);
    const double updates = p->by_plugin ? steps * cells : images * (double)own->outcomes->updates;
    harness_counter(state, "steps", steps);
    harness_counter(state, "cells/s", steps * cells / timing.own);
    harness_counter(state, "updates/s", updates / timing.own);
    count_flops(state, p, timing, updates * flops_of_update(&own->simulation));
    if (other.run)
        harness_counter(state,
                        p->by_plugin     ? "x_cenn"
                        : p->threads > 1 ? "x_one_thread"
                                         : "x_plain_C",
                        timing.other / timing.own);
}

static void time_row(HarnessState *state, const Row *row)
{
    const Problem *p = &row->problem;
    Calls *rival = p->by_plugin ? run_plugin : has_plain_peer(row) ? run_plain : NULL;
    Calls *beside = p->threads > 1 ? run_solver : rival;
    Grid own = {0}, other = {0};
    cenn_isa_select(p->variant->name);
    pin_unless_shared(p->threads);
    if (!create_grid(&own, row, p->threads) || (beside && !create_grid(&other, row, 1))) {
        harness_fail(state, "out of memory or threads");
    } else if (!rival || rival_agrees(state, rival, own, other)) {
        time_runs(state, &own, (Work){beside, &other});
        if (own.status)
            harness_fail(state, cenn_status_message(own.status));
        else if (p->by_plugin)
            rival_agrees(state, rival, own, other);
    }
    destroy_grid(&own);
    destroy_grid(&other);
}

static bool find_template(Row *row, Messages *messages)
{
    *messages = (Messages){0};
    row->template =
        *row->name ? template_find(row->name, messages) : restless_template(row->problem.k);
    if (row->template && row->problem.has_boundary) {
        cenn_template_spec spec = template_spec(row->template);
        spec.boundary = row->problem.boundary;
        spec.sides = NULL;
        row->template = template_replace(row->template, &spec, messages);
    }
    return row->template != NULL;
}

static void measure(HarnessState *state, const void *context)
{
    static Messages messages; /* its warnings would come with every round */
    Row row = *(const Row *)context;
    if (!find_template(&row, &messages)) {
        harness_fail(state, messages.failure);
        return;
    }
    time_row(state, &row);
    cenn_template_destroy(row.template);
}

const char *register_simulation(const char *name, Problem problem)
{
    static Messages messages;
    Row row = {.problem = problem};
    const char *fault = stencil_fault(&problem, !problem.template);
    if (fault)
        return fault;
    (void)snprintf(row.name, sizeof row.name, "%s", problem.template ? problem.template : "");
    if (!find_template(&row, &messages))
        return messages.failure;
    cenn_template_destroy(row.template);
    harness_register(name, measure, &row, sizeof row);
    return NULL;
}
