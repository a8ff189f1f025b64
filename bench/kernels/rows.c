#include "bench/kernels/rows.h"

#include <cenn/machine.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "bench/harness/pinning.h"
#include "bench/harness/probes.h"
#include "bench/kernels/packed.h"
#include "bench/peers/plain/euler.h"

typedef struct {
    const Case *what;
    Problem problem;
    int threads;
} Row;

typedef struct {
    const Row *row;
    atomic_int started, ready;
    atomic_bool failed, done;
    pthread_t threads[CENN_MAX_THREADS];
    int count;
} Crowd;

static bool prepare(Operands *operands, const Row *row, bool shared)
{
    return operands_create(operands, &row->problem, shared) &&
           (!row->what->packed || packing_create(operands));
}

static void release(Operands *operands)
{
    packing_destroy(operands);
    operands_destroy(operands);
}

static void *keep_busy(void *context)
{
    Crowd *crowd = context;
    Operands operands;
    pin_thread(++crowd->started);
    if (!prepare(&operands, crowd->row, false))
        crowd->failed = true;
    crowd->ready++;
    while (!crowd->done && !crowd->failed)
        crowd->row->what->run(&operands, 1);
    release(&operands);
    return NULL;
}

static bool gather(Crowd *crowd)
{
    unpin_thread(); /* new threads would start on this one's CPU */
    while (crowd->count + 1 < crowd->row->threads &&
           pthread_create(&crowd->threads[crowd->count], NULL, keep_busy, crowd) == 0)
        crowd->count++;
    while (crowd->ready < crowd->count)
        sched_yield();
    return crowd->count + 1 == crowd->row->threads && !crowd->failed;
}

static void disperse(Crowd *crowd)
{
    crowd->done = true;
    while (crowd->count > 0)
        pthread_join(crowd->threads[--crowd->count], NULL);
}

static void run_plain_derivative(void *context, size_t calls)
{
#if CENN_HAVE_PEERS
    const Operands *o = context;
    while (calls--) {
        if (o->y.type == CENN_F32)
            plain_derivative_f32(o->layer.a.data, o->y.data, o->u.data, o->out.data, o->y.rows,
                                 o->y.cols);
        else
            plain_derivative_f64(o->layer.a.data, o->y.data, o->u.data, o->out.data, o->y.rows,
                                 o->y.cols);
    }
#else
    (void)context, (void)calls;
#endif
}

static bool has_plain_peer(const Row *row)
{
    const Problem *p = &row->problem;
    return CENN_HAVE_PEERS && strcmp(row->what->name, "evolve") == 0 && p->k == 3 && !p->gap &&
           p->cols <= PLAIN_EULER_MAX_SIDE && is_zero_boundary(p->boundary);
}

static void time_row(HarnessState *state, const Row *row, Operands *operands)
{
    const Problem *problem = &row->problem;
    enum {
        KERNEL,
        PEAK,
        STREAM,
        PLAIN,
        WORKS
    };
    const Work works[WORKS] = {{row->what->run, operands},
                               peak_work(operands->kernels),
                               {operands_stream, operands},
                               {run_plain_derivative, operands}};
    double seconds[WORKS];
    harness_time(state, has_plain_peer(row) ? WORKS : PLAIN, works, seconds);

    const double cells = (double)(problem->rows * problem->cols),
                 taps = (double)(problem->k * problem->k);
    const double flops = cells * (row->what->flops_per_tap * taps + row->what->flops_per_cell);
    const double bytes = cells * problem->grids * (double)cell_bytes(problem->type);
    const double at_peak = flops / peak_flops(operands->kernels) * seconds[PEAK];
    harness_counter(state, "GFLOP/s", flops / seconds[KERNEL] / 1e9);
    harness_counter(state, "cells/s", cells / seconds[KERNEL]);
    harness_counter(state, "GB/s", bytes / seconds[KERNEL] / 1e9);
    harness_counter(state, "%peak", 100 * at_peak / seconds[KERNEL]);
    harness_counter(state, "%stream", 100 * seconds[STREAM] / seconds[KERNEL]);
    if (has_plain_peer(row))
        harness_counter(state, "x_plain_C", seconds[PLAIN] / seconds[KERNEL]);
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    Crowd crowd = {.row = row};
    Operands operands = {0};
    cenn_isa_select(row->problem.variant->name);
    const bool gathered = row->threads == 1 || gather(&crowd);
    pin_thread(0);
    if (gathered && prepare(&operands, row, true))
        time_row(state, row, &operands);
    else
        harness_fail(state, "out of memory or threads");
    release(&operands);
    disperse(&crowd);
}

void register_row(const char *name, const Case *what, Problem problem, int threads)
{
    harness_register(name, measure, &(Row){what, problem, threads}, sizeof(Row));
}
