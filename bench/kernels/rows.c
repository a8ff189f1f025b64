#include "bench/kernels/rows.h"

#include <cenn/machine.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "bench/harness/check.h"
#include "bench/harness/pinning.h"
#include "bench/kernels/packed.h"
#include "bench/peers/plain/euler.h"
#include "bench/plugin.h"
#include "bench/roofline/roofline.h"

typedef struct {
    const Case *what;
    Problem problem;
} Row;

/* The other threads of a row, which keep their cores busy with copies of its work. */
typedef struct {
    const Row *row;
    atomic_int started, ready;
    atomic_bool failed, done;
    pthread_t threads[CENN_MAX_THREADS];
    int count;
} Crowd;

static bool is_batched(const Row *row)
{
    return row->problem.batch && row->what->batched;
}

static bool prepare(Operands *operands, const Row *row, bool shared)
{
    return operands_create(operands, &row->problem, shared) &&
           (!row->what->packed || packing_create(operands)) &&
           (!is_batched(row) || row->problem.threads == 1 ||
            !cenn_pool_open(row->problem.threads, &operands->pool));
}

static void release(Operands *operands)
{
    cenn_pool_close(operands->pool);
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
        run_batch(&(GridByGrid){crowd->row->what->run, &operands}, 1);
    release(&operands);
    return NULL;
}

static bool gather(Crowd *crowd)
{
    unpin_thread(); /* new threads would start on this one's CPU */
    while (crowd->count + 1 < crowd->row->problem.threads &&
           pthread_create(&crowd->threads[crowd->count], NULL, keep_busy, crowd) == 0)
        crowd->count++;
    while (crowd->ready < crowd->count)
        sched_yield();
    return crowd->count + 1 == crowd->row->problem.threads && !crowd->failed;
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

/* Returns what the row is timed beside: the plugin's kernel, a plain loop, or NULL. */
static Calls *rival_of(const Row *row)
{
    const Problem *p = &row->problem;
    if (p->by_plugin)
        return plugin_run(row->what->name);
    return CENN_HAVE_PEERS && strcmp(row->what->name, "evolve") == 0 && p->k == 3 && !p->gap &&
                   !p->batch && p->cols <= PLAIN_EULER_MAX_SIDE && is_zero_boundary(p->boundary)
               ? run_plain_derivative
               : NULL;
}

static bool rival_agrees(HarnessState *state, const Row *row, Operands *o, const Operands *wanted)
{
    const bool backward = o->grids == MAX_GRIDS;
    const size_t k = row->problem.k, cells = o->y.rows * o->y.cols;
    poison(&o->out);
    poison(&o->gradients.a);
    poison(&o->gradients.b);
    rival_of(row)(o, 1);
    if (o->status) {
        harness_fail(state, PLUGIN_DECLINED);
        return false;
    }
    const double of_cells = largest_error(&wanted->out, &o->out);
    const double of_sums = backward ? fmax(largest_error(&wanted->gradients.a, &o->gradients.a),
                                           largest_error(&wanted->gradients.b, &o->gradients.b))
                                    : 0;
    if (row->problem.by_plugin)
        harness_counter(state, "error", fmax(of_cells, of_sums));
    return check_error(state, of_cells, o->y.type, 2 * k * k) &&
           check_error(state, of_sums, o->y.type, cells);
}

Timing time_kernel(HarnessState *state, const Case *what, const Problem *problem, const Operands *o,
                   Work own, Work other)
{
    const size_t cells = o->batch * problem->rows * problem->cols;
    const cenn_plane *const grids[MAX_GRIDS] = {&o->y, &o->out, &o->u, &o->grad, &o->y_next};
    Traffic traffic = {.written = what->writes ? o->out.data : NULL,
                       .bytes = cells * (problem->is_fixed ? 1 : cell_bytes(problem->type))};
    for (int g = 0; g < MAX_GRIDS; g++)
        if (what->reads >> g & 1)
            traffic.reads[traffic.read_count++] = grids[g]->data;
    const Timing timing =
        time_beside_limits(state, problem, own, other, has_roofline(what) ? &traffic : NULL);
    harness_counter(state, "cells/s", (double)cells / timing.own);
    if (has_roofline(what)) {
        const int touched = __builtin_popcount(what->reads | (what->writes ? GRID_OUT : 0));
        const double taps = (double)(problem->k * problem->k);
        harness_counter(state, "GB/s", touched * (double)traffic.bytes / timing.own / 1e9);
        count_flops(state, problem, timing,
                    (double)cells * (what->flops_per_tap * taps + what->flops_per_cell));
    }
    return timing;
}

static void time_row(HarnessState *state, const Row *row, Operands *operands)
{
    static const char *const pass_names[PASS_METHODS] = {"plain", "prefetching",
                                                         "streaming stores"};
    Problem problem = row->problem;
    if (!is_batched(row) && problem.threads > 1) {
        harness_counter(state, "copies", problem.threads);
        problem.threads = 1; /* only this thread's copy of the call is timed */
    }
    GridByGrid each = {row->what->run, operands};
    const Work own = is_batched(row) ? (Work){row->what->batched, operands}
                                     : (Work){run_batch, &each},
               rival = {rival_of(row), operands};
    const Timing timing =
        time_kernel(state, row->what, &problem, operands, problem.by_plugin ? rival : own,
                    problem.by_plugin ? own : rival);
    if (rival.run)
        harness_counter(state, problem.by_plugin ? "x_cenn" : "x_plain_C",
                        timing.other / timing.own);
    if (strcmp(row->what->name, "triad") == 0)
        harness_label(state, pass_names[timing.method]);
}

/* The second check finds a rival that keeps state from call to call, or spoils its inputs. */
static void time_checked_row(HarnessState *state, const Row *row, Operands *operands)
{
    Operands wanted;
    if (!operands_create(&wanted, &row->problem, false)) {
        harness_fail(state, "out of memory");
        return;
    }
    cenn_isa_select("scalar");
    row->what->run(&wanted, 1);
    cenn_isa_select(row->problem.variant->name);
    if (rival_agrees(state, row, operands, &wanted)) {
        time_row(state, row, operands);
        rival_agrees(state, row, operands, &wanted);
    }
    operands_destroy(&wanted);
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    Crowd crowd = {.row = row};
    Operands operands = {0};
    cenn_isa_select(row->problem.variant->name);
    const bool gathered = row->problem.threads == 1 || is_batched(row) || gather(&crowd);
    pin_unless_shared(is_batched(row) ? row->problem.threads : 1);
    if (gathered && prepare(&operands, row, !rival_of(row)))
        (rival_of(row) ? time_checked_row : time_row)(state, row, &operands);
    else
        harness_fail(state, "out of memory or threads");
    release(&operands);
    disperse(&crowd);
}

const char *register_row(const char *name, const Case *what, Problem problem)
{
    if (problem.batch && (what->packed || what->padded))
        return "a kernel on the library's own layouts takes no batch";
    harness_register(name, measure, &(Row){what, problem}, sizeof(Row));
    return NULL;
}
