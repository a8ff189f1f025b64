#include "bench/solvers/simulation.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/harness.h"
#include "bench/harness/pinning.h"
#include "bench/peers/plain/euler.h"
#include "solvers/random.h"
#include "solvers/views.h"

enum {
    STEPS = 256,
    DISC_SPACING = 48
};

typedef struct {
    Template template;
    bool restless;
    Problem problem;
    int threads;
} Row;

typedef struct {
    const Row *row;
    cenn_simulation simulation;
    cenn_plane u, start, x, spare; /* with a ring of zeros, which only the plain loop needs */
    double taps[2][CENN_MAX_K * CENN_MAX_K];
    cenn_simulation_outcome outcome;
    bool sound;
    void *memory;
} Grid;

/* Dense, and antisymmetric about its centre, so that waves never come to rest. */
static Template restless_template(size_t k)
{
    static const double half[] = {0.3, 0.9, -0.4, 1.1};
    Template template = {.k = k, .time = STEPS * 0.25};
    const size_t centre = k * k / 2;
    for (size_t t = 0; t < centre; t++) {
        template.a[t] = half[t % 4] * 3 / (double)k;
        template.a[2 * centre - t] = -template.a[t];
    }
    template.a[centre] = k > 1 ? 1.2 : 0.99; /* or a lone cell would come to rest */
    template.b[centre] = k > 1 ? 1 : 0.01;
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
            const double u =
                grid->row->restless ? 0.1 * random_signed(&random) : picture_at(i, j, &random);
            const double by_start[] = {[START_AT_VALUE] = template->start_value,
                                       [START_AT_IMAGE] = u,
                                       [START_AT_SECOND_IMAGE] =
                                           random_below(&random, 500) ? -1 : u};
            set_value(&grid->u, i, j, u);
            set_value(&grid->start, i, j,
                      grid->row->restless ? random_signed(&random) : by_start[template->start]);
        }
    }
}

static bool create_grid(Grid *grid, const Row *row, int threads)
{
    const Problem *p = &row->problem;
    const size_t stride = p->cols + (p->cols > 2 && p->rows == p->cols ? 2 : 0) + p->gap;
    const size_t cells = (p->rows + 2) * stride + 2, k = row->template.k;
    *grid = (Grid){row, CENN_SIMULATION_INIT, .sound = true,
                   .memory = calloc(4 * cells, cell_bytes(p->type))};
    if (!grid->memory)
        return false;
    cenn_plane *planes[] = {&grid->u, &grid->start, &grid->x, &grid->spare};
    for (size_t n = 0; n < 4; n++)
        *planes[n] =
            (cenn_plane){(char *)grid->memory + (n * cells + stride + 1) * cell_bytes(p->type),
                         p->type, p->rows, p->cols, (ptrdiff_t)stride};
    fill_grid(grid);
    copy_cells(&grid->x, &grid->start, 0, 0);
    cenn_simulation *s = &grid->simulation;
    s->a = (cenn_plane){grid->taps[0], p->type, k, k, (ptrdiff_t)k};
    s->b = (cenn_plane){grid->taps[1], p->type, k, k, (ptrdiff_t)k};
    for (size_t t = 0; t < k * k; t++) {
        set_value(&s->a, t / k, t % k, row->template.a[t]);
        set_value(&s->b, t / k, t % k, row->template.b[t]);
    }
    s->bias = row->template.z;
    s->boundary = row->template.boundary;
    s->time = row->template.time > 0 ? row->template.time : CENN_UNTIL_SETTLED;
    s->threads = threads;
    return row->restless || cenn_default_step(s, &s->step) == CENN_OK;
}

/* A restless run can go on from where the last one ended. */
static void run_solver(void *context, size_t calls)
{
    Grid *grid = context;
    while (calls--) {
        if (!grid->row->restless)
            grid->row->problem.variant->kernels[grid->x.type]->rescale(1, 0, &grid->start,
                                                                       &grid->x);
        grid->sound &= !cenn_simulate(&grid->simulation, &grid->u, &grid->x, &grid->outcome);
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
                    0.25F, STEPS);
#else
    (void)context, (void)calls;
#endif
}

static bool has_plain_peer(const Row *row)
{
    const Problem *p = &row->problem;
    return CENN_HAVE_PEERS && row->restless && row->threads == 1 && p->type == CENN_F32 &&
           p->k == 3 && p->rows == p->cols && 2 < p->cols && p->cols <= PLAIN_EULER_MAX_SIDE &&
           !p->gap && is_zero_boundary(row->template.boundary);
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const bool peer = has_plain_peer(row), compared = peer || row->threads > 1;
    Grid own = {0}, other = {0};
    if (create_grid(&own, row, row->threads) && (!compared || create_grid(&other, row, 1)) &&
        cenn_isa_select(row->problem.variant->name) == CENN_OK) {
        double seconds[2];
        row->threads == 1 ? (void)pin_thread(0) : unpin_thread();
        harness_time(state, 1 + compared,
                     (Work[]){{run_solver, &own}, {peer ? run_plain : run_solver, &other}},
                     seconds);
        const double steps = (double)own.outcome.steps, cells = (double)area_of(box_of(&own.x));
        harness_counter(state, "steps", steps);
        harness_counter(state, "cells/s", steps * cells / seconds[0]);
        harness_counter(state, "updates/s", (double)own.outcome.updates / seconds[0]);
        if (compared)
            harness_counter(state, peer ? "x_plain_C" : "x_one_thread", seconds[1] / seconds[0]);
    }
    if (!own.memory || (compared && !other.memory) || !own.sound)
        harness_fail(state, "out of memory, or the run failed");
    free(own.memory);
    free(other.memory);
}

void register_simulation(const char *name, const Template *template, Problem problem, int threads)
{
    Row row = {template ? *template : restless_template(problem.k), !template, problem, threads};
    if (problem.has_boundary)
        row.template.boundary = problem.boundary;
    harness_register(name, measure, &row, sizeof row);
}
