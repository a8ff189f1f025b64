#include "bench/solvers/simulation.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/check.h"
#include "bench/harness/pinning.h"
#include "bench/harness/probes.h"
#include "bench/peers/plain/euler.h"
#include "bench/plugin.h"
#include "solvers/random.h"
#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/template/network.h"

enum {
    STEPS = 256,
    CHECKED_STEPS = 8,
    DISC_SPACING = 48
};

typedef struct {
    Template template;
    bool restless;
    Problem problem;
} Row;

typedef struct {
    const Row *row;
    cenn_simulation simulation;
    cenn_plane u, start, x, spare; /* with a ring of zeros for the plain loop */
    Network *network;
    cenn_simulation_outcome outcome;
    int steps; /* of a rival */
    cenn_status status;
    void *memory;
} Grid;

/* Dense, and antisymmetric about its centre, so that waves never come to rest. */
static Template restless_template(size_t k)
{
    static const double half[] = {0.3, 0.9, -0.4, 1.1};
    Template template = {.k = k, .time = STEPS * 0.25, .step = 0.25};
    const size_t centre = k * k / 2;
    for (size_t t = 0; t < centre; t++) {
        template.a[t] = half[t % 4] * 3 / (double)k;
        template.a[2 * centre - t] = -template.a[t];
    }
    template.a[centre] = k > 1 ? 1.2 : 0.99; /* or a lone cell would come to rest */
    template.b[centre] = 1;                  /* so that u is the drive */
    return template;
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

static void fill_grid(Grid *grid)
{
    const Template *template = &grid->row->template;
    Random random = {0};
    for (size_t i = 0; i < grid->u.rows; i++) {
        for (size_t j = 0; j < grid->u.cols; j++) {
            const double u = grid->row->restless
                                 ? (grid->row->problem.k > 1 ? 0.1 : 0.001) * random_signed(&random)
                                 : picture_at(i, j, &random);
            set_value(&grid->u, i, j, u);
            if (grid->row->restless)
                set_value(&grid->start, i, j, random_signed(&random));
            else
                set_value(&grid->spare, i, j, random_below(&random, 500) ? -1 : u); /* markers */
        }
    }
    if (!grid->row->restless)
        template_start(template, &grid->u, &grid->spare, &grid->start);
}

static bool has_plain_peer(const Row *row)
{
    const Problem *p = &row->problem;
    return CENN_HAVE_PEERS && row->restless && !p->by_plugin && p->threads == 1 &&
           p->type == CENN_F32 && p->k == 3 && p->rows == p->cols && 2 < p->cols &&
           p->cols <= PLAIN_EULER_MAX_SIDE && !p->gap && is_zero_boundary(p->boundary);
}

static bool create_grid(Grid *grid, const Row *row, int threads)
{
    const Problem *p = &row->problem;
    const size_t stride = p->cols + (has_plain_peer(row) ? 2 : p->gap);
    const size_t layers = template_layers(&row->template),
                 cells = (layers * p->rows + 2) * stride + 2;
    *grid = (Grid){row, CENN_SIMULATION_INIT, .steps = STEPS,
                   .memory = calloc(4 * cells, cell_bytes(p->type))};
    if (!grid->memory)
        return false;
    cenn_plane *planes[] = {&grid->u, &grid->start, &grid->x, &grid->spare};
    for (size_t n = 0; n < 4; n++)
        *planes[n] =
            (cenn_plane){(char *)grid->memory + (n * cells + stride + 1) * cell_bytes(p->type),
                         p->type, p->rows, p->cols, (ptrdiff_t)stride};
    grid->start.rows = grid->x.rows = layers * p->rows;
    fill_grid(grid);
    copy_cells(&grid->x, &grid->start, 0, 0);
    grid->network = network_create(&row->template, p->type);
    grid->simulation = grid->network->simulation;
    grid->simulation.threads = threads;
    return true;
}

/* A restless run can go on from where the last one ended. */
static void run_solver(void *context, size_t calls)
{
    Grid *grid = context;
    while (calls--) {
        if (!grid->row->restless)
            grid->row->problem.variant->kernels[grid->x.type]->rescale(1, 0, &grid->start,
                                                                       &grid->x);
        if (!grid->status)
            grid->status = cenn_simulate(&grid->simulation, &grid->u, &grid->x, &grid->outcome);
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

/* On a few steps from the start, against the scalar variant. */
static bool rival_agrees(HarnessState *state, Run *rival, Grid own, Grid other)
{
    const Problem *p = &own.row->problem;
    copy_cells(&own.x, &own.start, 0, 0);
    copy_cells(&other.x, &own.start, 0, 0);
    poison(&other.spare);
    other.steps = CHECKED_STEPS;
    own.simulation.time = CHECKED_STEPS * own.simulation.step;
    cenn_isa_select("scalar");
    run_solver(&own, 1);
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

/* A multiply-add for each tap that is not 0, and one for the step. */
static double flops_of_update(const cenn_simulation *s)
{
    double count = 1;
    for (size_t t = 0; t < s->a.rows * s->a.cols; t++)
        count += value_at(&s->a, t / s->a.cols, t % s->a.cols) != 0;
    return 2 * count;
}

static void time_runs(HarnessState *state, Grid *own, Work other)
{
    const Problem *p = &own->row->problem;
    const Kernels *kernels = p->variant->kernels[p->type];
    const Work solver = {run_solver, own};
    const Work works[] = {p->by_plugin ? other : solver, peak_work(kernels),
                          p->by_plugin ? solver : other};
    double seconds[3];
    pin_unless_shared(p->threads);
    harness_time(state, other.run ? 3 : 2, works, seconds);
    const double steps = (double)own->outcome.steps, cells = (double)(p->rows * p->cols);
    const double updates = p->by_plugin ? steps * cells : (double)own->outcome.updates;
    harness_counter(state, "steps", steps);
    harness_counter(state, "cells/s", steps * cells / seconds[0]);
    harness_counter(state, "updates/s", updates / seconds[0]);
    count_flops(state, kernels, updates * flops_of_update(&own->simulation), seconds[0],
                seconds[1] / p->threads);
    if (other.run)
        harness_counter(state,
                        p->by_plugin     ? "x_cenn"
                        : p->threads > 1 ? "x_one_thread"
                                         : "x_plain_C",
                        seconds[2] / seconds[0]);
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const Problem *p = &row->problem;
    Run *rival = p->by_plugin ? run_plugin : has_plain_peer(row) ? run_plain : NULL;
    Run *beside = p->threads > 1 ? run_solver : rival;
    Grid own = {0}, other = {0};
    cenn_isa_select(p->variant->name);
    if (!create_grid(&own, row, p->threads) || (beside && !create_grid(&other, row, 1))) {
        harness_fail(state, "out of memory");
    } else if (!rival || rival_agrees(state, rival, own, other)) {
        time_runs(state, &own, (Work){beside, &other});
        if (own.status)
            harness_fail(state, cenn_status_message(own.status));
        else if (p->by_plugin)
            rival_agrees(state, rival, own, other);
    }
    free(own.network);
    free(other.network);
    free(own.memory);
    free(other.memory);
}

static void find_template(void *context)
{
    Row *row = context;
    row->template = template_find(row->problem.template);
}

const char *register_simulation(const char *name, Problem problem)
{
    static Messages messages;
    Row row = {.restless = !problem.template, .problem = problem};
    const char *fault = stencil_fault(&problem, row.restless);
    if (fault || problem.batch)
        return fault ? fault : "the simulator takes no batch";
    if (row.restless)
        row.template = restless_template(problem.k);
    else if (!attempt(find_template, &row, &messages))
        return messages.failure;
    if (problem.has_boundary)
        row.template.boundary = problem.boundary;
    harness_register(name, measure, &row, sizeof row);
    return NULL;
}
