/*
 * The network call. The batch goes in groups, and each thread takes a share of them. The workspace:
 *
 *     the Plan | y = 0 | each share's scratch planes | each group's u and outputs |
 *              | each share's gradient, in cells | each image's gradient
 *
 * Without `keep` it ends after the scratch planes, which then hold u and the outputs.
 */
#include <cenn/network.h>

#include "dispatch/runtime/kept_pool.h"
#include "solvers/batch/stack.h"
#include "solvers/options.h"

enum {
    SCRATCH_PLANES = 4, /* two for δ, and two for u's gradient */
    KEPT = 0x6b657074
};

typedef struct {
    int mark;         /* KEPT, once a forward pass has left what a backward pass needs */
    const void *home; /* where it did */
    Strips group;
    cenn_boundary boundary;
    int layers, k;
    double slope;
    size_t count, groups, shares, bytes;
    ptrdiff_t weights; /* those in use */
} Plan;

typedef struct {
    cenn_network network;
    Plan plan;
    const Ghosts *ghosts;
    char *memory;            /* after the Plan */
    const cenn_batch *input; /* u, or else grad */
    const cenn_batch *output;
} Job;

static size_t plan_bytes(void)
{
    return (size_t)round_up(sizeof(Plan), MAX_CELL_BYTES);
}

static cenn_status adopt_network(cenn_network *n, const cenn_network *given)
{
    *n = (cenn_network)CENN_NETWORK_INIT;
    if (!adopt_options(n, given) || n->layers < 1 || !is_within(n->slope, 0, FLT_MAX) ||
        !is_within(n->boundary.kind, 0, CENN_BOUNDARY_PERIODIC))
        return CENN_ERROR_ARGUMENT;
    return is_within(n->k, 1, CENN_MAX_K) && n->k % 2 ? CENN_OK : CENN_ERROR_TEMPLATE;
}

/* The first layer has y = 0, so its A has nothing to see unless the boundary has a value. */
static StackOrder order_of(const cenn_network *n)
{
    return (StackOrder){(ptrdiff_t)n->k * n->k, has_fixed_value(n->boundary)};
}

/* Of one layer's piece, in the caller's array for that piece. */
static size_t piece_bytes(const Job *job, int piece)
{
    return (size_t)piece_length(order_of(&job->network).taps, piece) *
           cell_bytes(job->plan.group.type);
}

static cenn_status make_plan(Plan *p, const cenn_network *n, const cenn_batch *u)
{
    const double limit = (double)(PTRDIFF_MAX / 1024);
    if (!u)
        return CENN_ERROR_ARGUMENT;
    if (!is_within(u->first.type, CENN_F32, CENN_F64))
        return CENN_ERROR_TYPE;
    if (!is_within(cells_of(u), 1, limit))
        return CENN_ERROR_SHAPE;
    const bool in_lanes = cenn_prefers_lanes(&u->first, (size_t)n->k, u->count, 1) &&
                          !(n->keep && n->boundary.kind == CENN_BOUNDARY_ZERO_FLUX);
    *p = (Plan){.group = group_layout(&u->first, n->k, in_lanes),
                .boundary = n->boundary,
                .layers = n->layers,
                .k = n->k,
                .slope = n->slope,
                .count = u->count,
                .weights = stack_length(order_of(n), n->layers)};
    p->groups = groups_for(&p->group, u->count);
    p->shares = cenn_pool_threads_for(n->pool, cells_of(u) * (double)p->weights);
    p->shares = p->shares < p->groups ? p->shares : p->groups;

    double cells = (double)p->group.pitch * (double)(1 + SCRATCH_PLANES * p->shares);
    if (n->keep)
        cells += (double)p->groups * (1.0 + n->layers) * (double)p->group.pitch +
                 (double)(p->shares + p->groups) * (double)p->weights;
    const double bytes = cells * (double)packed_cell_bytes(&p->group);
    if (bytes >= limit)
        return CENN_ERROR_SHAPE;
    p->bytes = MAX_CELL_BYTES + plan_bytes() + (size_t)bytes;
    return CENN_OK;
}

static Plan *plan_in(void *workspace)
{
    return (Plan *)((char *)workspace + -(uintptr_t)workspace % MAX_CELL_BYTES);
}

static void *plane_at(const Job *job, size_t index)
{
    const Strips *group = &job->plan.group;
    return planes_after(group, first_plane(group, job->memory), (ptrdiff_t)index);
}

static void *scratch_of(const Job *job, size_t share)
{
    return plane_at(job, 1 + SCRATCH_PLANES * share);
}

static void *kept_of(const Job *job, size_t group)
{
    return plane_at(job,
                    1 + SCRATCH_PLANES * job->plan.shares + group * (1 + (size_t)job->plan.layers));
}

static void *gradient_of(const Job *job, size_t share)
{
    const Plan *p = &job->plan;
    return cells_after(&p->group, plane_memory(&p->group, kept_of(job, p->groups)),
                       (ptrdiff_t)share * p->weights);
}

/* A row for each image. */
static cenn_batch image_gradients(const Job *job)
{
    const Plan *p = &job->plan;
    return cenn_batch_of(
        (cenn_plane){gradient_of(job, p->shares), p->group.type, 1, (size_t)p->weights, p->weights},
        p->count);
}

/* `planes` are u, and then the outputs. */
static Stack stack_on(const Job *job, void *planes)
{
    const cenn_network *n = &job->network;
    const StackOrder order = order_of(n);
    const void *const arrays[LAYER_PIECES] = {n->a, n->b, n->bias};
    Stack stack = {job->ghosts,
                   n->layers,
                   n->k,
                   n->slope,
                   .u = planes,
                   .start = order.has_first_a ? plane_at(job, 0) : NULL,
                   .outputs = planes_after(&job->plan.group, planes, 1),
                   .keep = n->keep};
    for (int piece = 0; piece < LAYER_PIECES; piece++) {
        const ptrdiff_t step = stack.steps[piece] = (ptrdiff_t)piece_bytes(job, piece);
        stack.weights[piece] = (const char *)arrays[piece] + first_layer_with(order, piece) * step;
    }
    return stack;
}

static void fill_margins(const Strips *group, void *planes, ptrdiff_t count, double value)
{
    for (ptrdiff_t p = 0; p < count; p++)
        cenn_ghosts_set_all(group, value, planes_after(group, planes, p));
}

static void forward_share(void *context, size_t share, int worker)
{
    const Job *job = context;
    const Strips *group = &job->plan.group;
    const bool keep = job->network.keep;
    const Range groups = share_of((ptrdiff_t)job->plan.groups, share, job->plan.shares);
    (void)worker;
    for (ptrdiff_t g = groups.from; g < groups.to; g++) {
        void *planes = keep ? kept_of(job, (size_t)g) : scratch_of(job, share);
        if (keep || g == groups.from) /* a kept last output is no layer's input */
            fill_margins(group, planes, keep ? job->plan.layers : 3, job->plan.boundary.value);
        const Stack stack = stack_on(job, planes);
        const size_t first = (size_t)(g * group->lanes);
        group_load(job->ghosts, job->input, first, planes);
        cenn_group_unpack(group, cenn_stack_forward(&stack), group->shape.stride, job->output,
                          first);
    }
}

static void backward_share(void *context, size_t share, int worker)
{
    const Job *job = context;
    const Strips *group = &job->plan.group;
    const Range groups = share_of((ptrdiff_t)job->plan.groups, share, job->plan.shares);
    const cenn_batch rows = image_gradients(job);
    void *grad = scratch_of(job, share), *of_u = job->output ? planes_after(group, grad, 2) : NULL;
    (void)worker;
    fill_margins(group, grad, 2, 0);
    for (ptrdiff_t g = groups.from; g < groups.to; g++) {
        const Stack stack = stack_on(job, kept_of(job, (size_t)g));
        const size_t first = (size_t)(g * group->lanes);
        cenn_group_pack(group, job->input, first, grad, group->shape.stride);
        cenn_stack_backward(&stack, grad, gradient_of(job, share), of_u);
        cenn_group_unpack(group, gradient_of(job, share), job->plan.weights, &rows, first);
        if (of_u)
            cenn_group_unpack(group, of_u, group->shape.stride, job->output, first);
    }
}

static void run_shares(Job job, void (*task)(void *context, size_t share, int worker))
{
    Ghosts ghosts;
    cenn_ghosts_plan(&ghosts, &job.plan.group, job.plan.group.margin, job.plan.boundary);
    job.ghosts = &ghosts;
    cenn_pool_share(job.network.pool, (Batch){task, NULL, &job, job.plan.shares});
}

/* Adds the images' gradients in order, and deals the total out. */
static void sum_gradients(const Job *job, const cenn_network_gradients *out)
{
    const cenn_batch rows = image_gradients(job);
    for (size_t n = 1; n < rows.count; n++) {
        const cenn_plane row = image_of(&rows, n);
        add_plane(job->plan.group.kernels, &row, &rows.first);
    }
    const StackOrder order = order_of(&job->network);
    char *const arrays[LAYER_PIECES] = {out->a, out->b, out->bias};
    for (int piece = 0; piece < LAYER_PIECES; piece++) {
        const size_t bytes = piece_bytes(job, piece);
        for (int t = 0; arrays[piece] && t < job->plan.layers; t++) {
            char *target = arrays[piece] + (size_t)t * bytes;
            if (t < first_layer_with(order, piece))
                memset(target, 0, bytes);
            else
                memcpy(target, bytes_at(&rows.first, 0, stack_offset(order, t, piece)), bytes);
        }
    }
}

static void check_weights(BatchChecks *checks, const Job *job,
                          const void *const arrays[LAYER_PIECES], Access access)
{
    for (int piece = 0; piece < LAYER_PIECES; piece++)
        expect(&checks->planes, access == AS_OUTPUT || arrays[piece], CENN_ERROR_ARGUMENT);
    for (int piece = 0; piece < LAYER_PIECES; piece++)
        cenn_check_memory(checks, arrays[piece], (size_t)job->plan.layers * piece_bytes(job, piece),
                          access);
}

/* After any outputs but the job's own. */
static cenn_status check_job(BatchChecks *checks, const Job *job, void *workspace)
{
    const cenn_network *n = &job->network;
    if (job->output)
        cenn_check_batch(checks, job->output, AS_OUTPUT);
    cenn_check_memory(checks, workspace, job->plan.bytes, AS_OUTPUT);
    cenn_check_batch(checks, job->input, AS_INPUT);
    check_weights(checks, job, (const void *[]){n->a, n->b, n->bias}, AS_INPUT);
    return checks->planes.status;
}

cenn_status cenn_network_workspace(const cenn_network *network, const cenn_batch *u, size_t *bytes)
{
    cenn_network own;
    Plan plan;
    cenn_status status = bytes ? adopt_network(&own, network) : CENN_ERROR_ARGUMENT;
    if (!status)
        status = make_plan(&plan, &own, u);
    if (!status)
        *bytes = plan.bytes;
    return status;
}

cenn_status cenn_network_forward(const cenn_network *network, const cenn_batch *u,
                                 const cenn_batch *output, void *workspace, size_t bytes)
{
    Job job = {.input = u, .output = output};
    cenn_status status = output ? adopt_network(&job.network, network) : CENN_ERROR_ARGUMENT;
    if (!status)
        status = make_plan(&job.plan, &job.network, u);
    if (status)
        return status;
    if (!workspace || bytes < job.plan.bytes)
        return CENN_ERROR_WORKSPACE;
    BatchChecks checks;
    cenn_start_batch_checks(&checks, u);
    if (check_job(&checks, &job, workspace))
        return checks.planes.status;

    const Strips *group = &job.plan.group;
    job.plan.mark = job.network.keep ? KEPT : 0;
    job.plan.home = workspace;
    *plan_in(workspace) = job.plan;
    job.memory = (char *)plan_in(workspace) + plan_bytes();
    if (has_fixed_value(job.plan.boundary)) {
        memset(job.memory, 0, plane_bytes(group));
        cenn_ghosts_set_all(group, job.plan.boundary.value, plane_at(&job, 0));
    }
    run_shares(job, forward_share);
    return CENN_OK;
}

/* Takes over the plan of the forward pass, variant and all. */
static bool resume(Job *job, void *workspace, size_t bytes)
{
    if (!workspace || bytes < MAX_CELL_BYTES + plan_bytes())
        return false;
    const cenn_network *n = &job->network;
    const Plan *p = plan_in(workspace);
    if (p->mark != KEPT || p->home != workspace || p->bytes > bytes)
        return false;
    job->plan = *p;
    job->memory = (char *)p + plan_bytes();
    return n->keep && p->layers == n->layers && p->k == n->k && p->slope == n->slope &&
           p->boundary.kind == n->boundary.kind &&
           has_fixed_value(p->boundary) == has_fixed_value(n->boundary);
}

cenn_status cenn_network_backward(const cenn_network *network, const cenn_batch *grad,
                                  const cenn_network_gradients *gradients, void *workspace,
                                  size_t bytes)
{
    Job job = {.input = grad};
    cenn_network_gradients out = CENN_NETWORK_GRADIENTS_INIT;
    const cenn_status status =
        adopt_options(&out, gradients) ? adopt_network(&job.network, network) : CENN_ERROR_ARGUMENT;
    if (status)
        return status;
    if (!resume(&job, workspace, bytes))
        return CENN_ERROR_WORKSPACE;
    const Strips *group = &job.plan.group;
    const cenn_plane grid = {NULL, group->type, (size_t)group->shape.rows,
                             (size_t)group->shape.cols, 0};
    BatchChecks checks;
    job.output = out.u.first.data ? &out.u : NULL;
    cenn_start_batch_checks(&checks, &(cenn_batch){grid, job.plan.count, 0});
    check_weights(&checks, &job, (const void *[]){out.a, out.b, out.bias}, AS_OUTPUT);
    if (check_job(&checks, &job, workspace))
        return checks.planes.status;
    run_shares(job, backward_share);
    sum_gradients(&job, &out);
    return CENN_OK;
}
