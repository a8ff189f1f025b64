#include "bench/solvers/rows.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/pinning.h"
#include "solvers/random.h"
#include "solvers/views.h"

enum {
    STEPS = 32,
    GRIDS = 3,
    TEMPLATES = 3
};

typedef struct {
    cenn_simulation simulation;
    cenn_run_gradients gradients;
    cenn_plane x, grad;
    cenn_status status;
} Pass;

static void run(void *context, size_t calls)
{
    Pass *r = context;
    while (calls-- && !r->status)
        r->status = cenn_simulate_backward(&r->simulation, &r->grad, &r->x, &r->x, &r->gradients);
}

static Pass pass_in(void *memory, const Problem *p)
{
    Pass r = {CENN_SIMULATION_INIT, CENN_RUN_GRADIENTS_INIT, .status = CENN_OK};
    cenn_plane *planes[GRIDS + TEMPLATES] = {
        &r.x, &r.grad, &r.gradients.state, &r.simulation.a, &r.simulation.b, &r.gradients.a};
    Random random = {0};
    for (size_t n = 0; n < GRIDS + TEMPLATES; n++) {
        const size_t rows = n < GRIDS ? p->rows : p->k, cols = n < GRIDS ? p->cols : p->k;
        *planes[n] = (cenn_plane){memory, p->type, rows, cols, (ptrdiff_t)cols};
        for (size_t c = 0; c < rows * cols; c++)
            set_value(planes[n], c / cols, c % cols, random_signed(&random));
        memory = bytes_at(planes[n], (ptrdiff_t)rows, 0);
    }
    r.simulation.boundary = p->boundary;
    r.simulation.time = STEPS * r.simulation.step;
    return r;
}

static void measure(HarnessState *state, const void *context)
{
    const Problem *p = context;
    char *memory = calloc(GRIDS * p->rows * p->cols + TEMPLATES * p->k * p->k, cell_bytes(p->type));
    Pass r = memory ? pass_in(memory, p) : (Pass){.status = CENN_ERROR_MEMORY};
    if (!r.status) {
        double seconds;
        cenn_isa_select(p->variant->name);
        pin_unless_shared(1);
        harness_time(state, 1, &(Work){run, &r}, &seconds);
        harness_counter(state, "cells/s", STEPS * (double)(p->rows * p->cols) / seconds);
    }
    if (r.status)
        harness_fail(state, cenn_status_message(r.status));
    free(memory);
}

const char *register_gradient(const char *name, Problem problem)
{
    const char *fault = stencil_fault(&problem, true);
    if (fault)
        return fault;
    if (problem.gap || problem.batch || problem.threads > 1)
        return "it takes no gap, no batch and no threads";
    harness_register(name, measure, &problem, sizeof problem);
    return NULL;
}
