#include "bench/simulation.h"

#include <cenn/cenn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/harness/harness.h"
#include "bench/peers/plain_euler.h"
#include "bench/pinning.h"
#include "solvers/random.h"

enum {
    STEPS = 256
};

/* Dense, and antisymmetric about its centre, so that waves never come to rest. */
static const float restless[9] = {0.3F, 0.9F, -0.4F, 1.1F, 1.2F, -1.1F, 0.4F, -0.9F, -0.3F};

typedef struct {
    const Variant *variant;
    size_t side;
    int threads;
} Row;

typedef struct {
    size_t side;
    int threads;
    float *u, *x, *spare; /* with a ring of zeros, which only the plain loop needs */
    bool sound;
} Grid;

static Grid create_grid(size_t side, int threads)
{
    const size_t stride = side + 2, cells = stride * stride;
    Grid grid = {side, threads, calloc(3 * cells, sizeof(float)), .sound = true};
    if (!grid.u)
        return grid;
    grid.x = grid.u + cells;
    grid.spare = grid.x + cells;
    Random random = {0};
    for (size_t i = 1; i <= side; i++) {
        for (size_t j = 1; j <= side; j++) {
            grid.u[i * stride + j] = (float)(0.1 * random_signed(&random));
            grid.x[i * stride + j] = (float)random_signed(&random);
        }
    }
    return grid;
}

static void run_solver(void *context, size_t calls)
{
    Grid *grid = context;
    const size_t side = grid->side, first = side + 3;
    const cenn_plane u = cenn_plane_f32(grid->u + first, side, side, (ptrdiff_t)side + 2);
    const cenn_plane x = cenn_plane_f32(grid->x + first, side, side, (ptrdiff_t)side + 2);
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    simulation.a = cenn_plane_f32(restless, 3, 3, 3);
    simulation.b = cenn_plane_f32((float[]){1}, 1, 1, 1);
    simulation.time = STEPS * simulation.step;
    simulation.threads = grid->threads;
    for (cenn_simulation_outcome outcome; calls--;)
        grid->sound &=
            !cenn_simulate(&simulation, &u, &x, &outcome) && outcome.updates == STEPS * side * side;
}

static void run_plain(void *context, size_t calls)
{
#if CENN_HAVE_PEERS
    const Grid *grid = context;
    while (calls--)
        plain_euler(restless, grid->u, grid->x, grid->spare, grid->side, 0.25F, STEPS);
#else
    (void)context, (void)calls;
#endif
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    Grid own = create_grid(row->side, row->threads), other = create_grid(row->side, 1);
    if (own.u && other.u && cenn_isa_select(row->variant->name) == CENN_OK) {
        const bool peer = CENN_HAVE_PEERS && row->threads == 1;
        double seconds[2];
        row->threads == 1 ? (void)pin_thread(0) : unpin_thread();
        harness_time(state, 2,
                     (Work[]){{run_solver, &own}, {peer ? run_plain : run_solver, &other}},
                     seconds);
        harness_counter(state, "cells/s", (double)(STEPS * row->side * row->side) / seconds[0]);
        harness_counter(state, peer ? "x_plain_C" : "x_one_thread", seconds[1] / seconds[0]);
    }
    if (!own.u || !other.u || !own.sound)
        harness_fail(state, "out of memory, or the solver skipped cells");
    free(own.u);
    free(other.u);
}

void register_simulations(const Variant *variant)
{
    const Row rows[] = {{variant, 256, 1}, {variant, 4096, 1}, {variant, 4096, 2}};
    for (size_t r = 0; r < (variant == cenn_variant_available(0) ? 1 : sizeof rows / sizeof *rows);
         r++) {
        char name[96];
        (void)snprintf(name, sizeof name, "simulate/%s/f32/K3/%zux%zu/threads:%d", variant->name,
                       rows[r].side, rows[r].side, rows[r].threads);
        harness_register(name, measure, &rows[r], sizeof *rows);
    }
}
