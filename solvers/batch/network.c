/*
 * The network call. The batch is split into groups (see group.h), and each thread takes a share of
 * the groups. The workspace holds, in this order:
 *
 *     the plan
 *     the grids of y = 0, if the first layer needs them
 *     scratch grids, for each share
 *     u and every layer's output, for each group
 *     the weights' gradient as vectors, for each share
 *     the weights' gradient as numbers, for each image or strip
 *
 * Without `keep` it ends after the scratch grids, which then hold u and the outputs.
 */
#include <cenn/network.h>

#include "dispatch/runtime/pool.h"
#include "solvers/batch/stack.h"
#include "solvers/options.h"

enum {
    KEPT = 0x6b657074
};

typedef struct {
    int mark;         /* KEPT, once a forward pass has left what a backward pass needs */
    const void *home; /* the workspace's address in that pass, as it must not move */
    Strips group;
    cenn_boundary boundary;
    int layers, k;
    StackOrder order;
    double slope;
    size_t count, groups, shares, bytes;
    bool shares_layers; /* there are too few groups, so the threads work together on each layer */
    ptrdiff_t weights;  /* the number of weights that are in use */
} NetworkPlan;

typedef struct {
    cenn_network network;
    NetworkPlan plan;
    const Ghosts *ghosts;
    char *memory;            /* the part of the workspace after the plan */
    const cenn_batch *input; /* u in a forward pass, and the output's gradient in a backward pass */
    const cenn_batch *output;
    bool finite; /* see Stack */
} NetworkCall;

static size_t plan_bytes(void)
{
    return (size_t)round_up(sizeof(NetworkPlan), MAX_VECTOR_BYTES);
}

static cenn_status adopt_network(cenn_network *n, const cenn_network *given)
{
    *n = (cenn_network)CENN_NETWORK_INIT;
    if (!adopt_options(n, given) || n->layers < 1 || !is_within(n->slope, 0, FLT_MAX) ||
        !is_within(n->boundary.kind, 0, CENN_BOUNDARY_PERIODIC) ||
        !is_within(n->channels, 0, CENN_MAX_CHANNELS) ||
        !is_within(n->in_channels, 0, CENN_MAX_CHANNELS))
        return CENN_ERROR_ARGUMENT;
    n->channels += !n->channels;
    n->in_channels += !n->in_channels;
    return is_within(n->k, 1, CENN_MAX_K) && n->k % 2 ? CENN_OK : CENN_ERROR_TEMPLATE;
}

/* The first layer starts from y = 0, so its A only matters if the boundary has a nonzero value. */
static StackOrder order_of(const cenn_network *n)
{
    return (StackOrder){(ptrdiff_t)n->k * n->k,
                        has_fixed_value(n->boundary),
                        n->channels,
                        {n->channels, n->in_channels}};
}

/* The size of one layer's A, B or bias, in the caller's array for that piece. */
static size_t piece_bytes(const NetworkCall *job, int piece)
{
    return (size_t)piece_length(job->plan.order, piece) * cell_bytes(job->plan.group.type);
}

static bool has_channels(const cenn_network *n)
{
    return n->channels > 1 || n->in_channels > 1;
}

static Strips choose_layout(const cenn_network *n, const cenn_plane *grid, size_t count)
{
    const bool folds = n->keep && n->boundary.kind == CENN_BOUNDARY_ZERO_FLUX;
    if (has_channels(n))
        return cenn_group_layout_for_channels(grid, (ptrdiff_t)(n->k / 2) * (folds ? 2 : 1), count);
    /*
     * Under a zero-flux boundary, the packed backward pass sums in another order (see `folds` in
     * stack.h). A network with one channel must give the same bits as single calls, so it stays on
     * plain planes.
     */
    return group_layout(grid, n->k, !folds && cenn_prefers_lanes(grid, (size_t)n->k, count, 1));
}

/*
 * These count the grids in each section of the workspace. A share's scratch has two sets for δ, one
 * set for u's gradient, and one spare grid.
 */
static size_t start_grids(const NetworkPlan *p)
{
    return p->order.has_first_a ? (size_t)p->order.channels : 0;
}

static size_t scratch_grids(const NetworkPlan *p)
{
    return (size_t)(2 * p->order.channels + p->order.input_channels[PIECE_B] + 1);
}

static size_t kept_grids(const NetworkPlan *p)
{
    return (size_t)p->order.input_channels[PIECE_B] + (size_t)p->layers * (size_t)p->order.channels;
}

static cenn_status make_plan(NetworkPlan *p, const cenn_network *n, const cenn_batch *u)
{
    const double limit = (double)(PTRDIFF_MAX / 1024);
    if (!u)
        return CENN_ERROR_ARGUMENT;
    if (!is_within(u->first.type, CENN_F32, CENN_F64))
        return CENN_ERROR_TYPE;
    if (!is_within(cells_of(u), 1, limit) || u->count % (size_t)n->in_channels)
        return CENN_ERROR_SHAPE;
    const size_t count = u->count / (size_t)n->in_channels;
    *p = (NetworkPlan){.group = choose_layout(n, &u->first, count),
                       .boundary = n->boundary,
                       .layers = n->layers,
                       .k = n->k,
                       .order = order_of(n),
                       .slope = n->slope,
                       .count = count,
                       .weights = stack_length(order_of(n), n->layers)};
    p->groups = groups_for(&p->group, count);
    const size_t threads =
        cenn_pool_threads_for(n->pool, cells_of(u) / n->in_channels * (double)p->weights);
    p->shares_layers = has_channels(n) && 2 * p->groups <= threads;
    p->shares = p->shares_layers ? 1 : threads < p->groups ? threads : p->groups;

    double vectors =
        (double)p->group.pitch * (double)(start_grids(p) + scratch_grids(p) * p->shares);
    if (n->keep)
        vectors += (double)p->groups * (double)kept_grids(p) * (double)p->group.pitch +
                   (double)(p->shares + p->groups) * (double)p->weights;
    const double bytes = vectors * (double)(p->group.sheets * packed_vector_bytes(&p->group));
    if (bytes >= limit)
        return CENN_ERROR_SHAPE;
    p->bytes = MAX_VECTOR_BYTES + plan_bytes() + (size_t)bytes;
    return CENN_OK;
}

static NetworkPlan *plan_in(void *workspace)
{
    return (NetworkPlan *)((char *)workspace + -(uintptr_t)workspace % MAX_VECTOR_BYTES);
}

static void *grid_at(const NetworkCall *job, size_t index)
{
    const Strips *group = &job->plan.group;
    return grids_after(group, first_plane(group, job->memory), (ptrdiff_t)index);
}

static void *scratch_of(const NetworkCall *job, size_t share)
{
    return grid_at(job, start_grids(&job->plan) + scratch_grids(&job->plan) * share);
}

static void *kept_of(const NetworkCall *job, size_t group)
{
    return grids_after(&job->plan.group, scratch_of(job, job->plan.shares),
                       (ptrdiff_t)(group * kept_grids(&job->plan)));
}

static void *gradient_of(const NetworkCall *job, size_t share)
{
    const NetworkPlan *p = &job->plan;
    return vectors_after(&p->group, plane_memory(&p->group, kept_of(job, p->groups)),
                         (ptrdiff_t)share * p->group.sheets * p->weights);
}

/* The weights' gradients, as a batch with one row for each strip of each image. */
static cenn_batch lane_gradients(const NetworkCall *job)
{
    const NetworkPlan *p = &job->plan;
    return cenn_batch_of(
        (cenn_plane){gradient_of(job, p->shares), p->group.type, 1, (size_t)p->weights, p->weights},
        p->count * (size_t)strip_count(&p->group));
}

/* `grids` holds u, followed by the layers' outputs. */
static Stack stack_on(const NetworkCall *job, void *grids)
{
    const cenn_network *n = &job->network;
    const NetworkPlan *p = &job->plan;
    const void *const arrays[LAYER_PIECES] = {n->a, n->b, n->bias};
    Stack stack = {job->ghosts,
                   n->layers,
                   n->k,
                   n->slope,
                   n->channels,
                   n->in_channels,
                   .finite = job->finite,
                   .u = grids,
                   .start = p->order.has_first_a ? grid_at(job, 0) : NULL,
                   .outputs = grids_after(&p->group, grids, n->in_channels),
                   .keep = n->keep,
                   .folds = p->boundary.kind == CENN_BOUNDARY_ZERO_FLUX,
                   .pool = p->shares_layers ? n->pool : NULL};
    for (int piece = 0; piece < LAYER_PIECES; piece++) {
        const ptrdiff_t step = stack.steps[piece] = (ptrdiff_t)piece_bytes(job, piece);
        stack.weights[piece] =
            (const char *)arrays[piece] + first_layer_with(p->order, piece) * step;
    }
    return stack;
}

static void fill_margins(const Strips *group, void *grids, ptrdiff_t count, double value)
{
    for (ptrdiff_t p = 0; p < count * group->sheets; p++)
        cenn_ghosts_set_all(group, value, planes_after(group, grids, p));
}

/* Returns one channel of every image, as a batch. */
static cenn_batch channel_of(const NetworkCall *job, const cenn_batch *batch, ptrdiff_t channel)
{
    const size_t count = job->plan.count;
    return (cenn_batch){image_of(batch, (size_t)channel), count,
                        count > 1 ? batch->pitch * (ptrdiff_t)(batch->count / count) : 0};
}

static void load_input(const NetworkCall *job, ptrdiff_t group, void *grids)
{
    const Strips *g = &job->plan.group;
    for (ptrdiff_t c = 0; c < (ptrdiff_t)(job->input->count / job->plan.count); c++) {
        const cenn_batch channel = channel_of(job, job->input, c);
        cenn_group_load(g, &channel, (size_t)(group * images_per_group(g)),
                        grids_after(g, grids, c));
    }
}

static void store_output(const NetworkCall *job, ptrdiff_t group, const void *grids)
{
    const Strips *g = &job->plan.group;
    for (ptrdiff_t c = 0; c < (ptrdiff_t)(job->output->count / job->plan.count); c++) {
        const cenn_batch channel = channel_of(job, job->output, c);
        cenn_group_store(g, grids_after(g, grids, c), &channel,
                         (size_t)(group * images_per_group(g)));
    }
}

/* Sets up the first layer's y, which is 0 with the boundary's value around it. */
static void clear_start(const NetworkCall *job)
{
    const NetworkPlan *p = &job->plan;
    memset(job->memory, 0, start_grids(p) * (size_t)p->group.sheets * plane_bytes(&p->group));
    fill_margins(&p->group, grid_at(job, 0), (ptrdiff_t)start_grids(p), p->boundary.value);
    for (size_t c = 0; c < start_grids(p); c++)
        ghosts_refresh(job->ghosts, grid_at(job, c));
}

static void forward_share(void *context, size_t share, int worker)
{
    const NetworkCall *job = context;
    const cenn_network *n = &job->network;
    const Range groups = share_of((ptrdiff_t)job->plan.groups, share, job->plan.shares);
    const ptrdiff_t outputs_read = n->keep ? n->layers - 1 : 2; /* those that a later layer reads */
    (void)worker;
    for (ptrdiff_t g = groups.from; g < groups.to; g++) {
        void *grids = n->keep ? kept_of(job, (size_t)g) : scratch_of(job, share);
        if (n->keep || g == groups.from)
            fill_margins(&job->plan.group, grids, n->in_channels + outputs_read * n->channels,
                         n->boundary.value);
        const Stack stack = stack_on(job, grids);
        load_input(job, g, grids);
        store_output(job, g, cenn_stack_forward(&stack));
    }
}

static void backward_share(void *context, size_t share, int worker)
{
    const NetworkCall *job = context;
    const NetworkPlan *p = &job->plan;
    const Strips *group = &p->group;
    const Range groups = share_of((ptrdiff_t)p->groups, share, p->shares);
    const cenn_batch rows = lane_gradients(job);
    void *grad = scratch_of(job, share), *of_weights = gradient_of(job, share),
         *of_u = job->output ? grids_after(group, grad, 2 * p->order.channels) : NULL;
    (void)worker;
    fill_margins(group, grad, 2 * p->order.channels, 0);
    for (ptrdiff_t g = groups.from; g < groups.to; g++) {
        const Stack stack = stack_on(job, kept_of(job, (size_t)g));
        load_input(job, g, grad);
        cenn_stack_backward(&stack, grad, of_weights, of_u);
        for (ptrdiff_t sheet = 0; sheet < group->sheets; sheet++)
            cenn_group_unpack(group, vectors_after(group, of_weights, sheet * p->weights),
                              p->weights, &rows,
                              (size_t)((g * group->sheets + sheet) * group->lanes));
        if (of_u)
            store_output(job, g, of_u);
    }
}

static void run_shares(NetworkCall job, void (*task)(void *context, size_t share, int worker),
                       cenn_boundary boundary)
{
    const Strips *group = &job.plan.group;
    const ptrdiff_t reach = min_index(job.plan.k / 2, group->margin.rows);
    Ghosts ghosts;
    cenn_ghosts_plan(&ghosts, group, (Reach){reach, reach}, boundary);
    job.ghosts = &ghosts;
    const Stack stack = stack_on(&job, grid_at(&job, 0));
    job.finite = group->lanes > 1 && cenn_stack_is_finite(&stack);
    if (task == forward_share)
        clear_start(&job);
    cenn_pool_share(job.plan.shares_layers ? NULL : job.network.pool,
                    (TaskList){task, NULL, &job, job.plan.shares});
}

/* Adds up the gradients of all images and strips in order, and copies the total to the caller. */
static void sum_gradients(const NetworkCall *job, const cenn_network_gradients *out)
{
    const cenn_batch rows = lane_gradients(job);
    add_images(job->plan.group.kernels, &rows);
    const StackOrder order = job->plan.order;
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

static void check_weights(BatchChecks *checks, const NetworkCall *job,
                          const void *const arrays[LAYER_PIECES], BatchAccess access)
{
    for (int piece = 0; piece < LAYER_PIECES; piece++)
        expect(&checks->planes, access == AS_OUTPUT || arrays[piece], CENN_ERROR_ARGUMENT);
    for (int piece = 0; piece < LAYER_PIECES; piece++)
        cenn_check_memory(checks, arrays[piece], (size_t)job->plan.layers * piece_bytes(job, piece),
                          access);
}

static void check_images(BatchChecks *checks, const NetworkCall *job, const cenn_batch *batch,
                         int channels, BatchAccess access)
{
    checks->count = job->plan.count * (size_t)channels;
    if (batch || access == AS_INPUT)
        cenn_check_batch(checks, batch, access);
}

/* Checks the job's own batches and weights. Any other outputs must have been checked before. */
static cenn_status check_job(BatchChecks *checks, const NetworkCall *job, bool backward,
                             void *workspace)
{
    const cenn_network *n = &job->network;
    check_images(checks, job, job->output, backward ? n->in_channels : n->channels, AS_OUTPUT);
    cenn_check_memory(checks, workspace, job->plan.bytes, AS_OUTPUT);
    check_images(checks, job, job->input, backward ? n->channels : n->in_channels, AS_INPUT);
    check_weights(checks, job, (const void *[]){n->a, n->b, n->bias}, AS_INPUT);
    return checks->planes.status;
}

cenn_status cenn_network_workspace(const cenn_network *network, const cenn_batch *u, size_t *bytes)
{
    cenn_network own;
    NetworkPlan plan;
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
    NetworkCall job = {.input = u, .output = output};
    cenn_status status = output ? adopt_network(&job.network, network) : CENN_ERROR_ARGUMENT;
    if (!status)
        status = make_plan(&job.plan, &job.network, u);
    if (status)
        return status;
    if (!workspace || bytes < job.plan.bytes)
        return CENN_ERROR_WORKSPACE;
    BatchChecks checks;
    cenn_start_batch_checks(&checks, u);
    if (check_job(&checks, &job, false, workspace))
        return checks.planes.status;

    job.plan.mark = job.network.keep ? KEPT : 0;
    job.plan.home = workspace;
    *plan_in(workspace) = job.plan;
    job.memory = (char *)plan_in(workspace) + plan_bytes();
    run_shares(job, forward_share, job.plan.boundary);
    return CENN_OK;
}

/* Adopts the plan that the forward pass left, including its variant. False if it does not match. */
static bool resume(NetworkCall *job, void *workspace, size_t bytes)
{
    if (!workspace || bytes < MAX_VECTOR_BYTES + plan_bytes())
        return false;
    const cenn_network *n = &job->network;
    const NetworkPlan *p = plan_in(workspace);
    if (p->mark != KEPT || p->home != workspace || p->bytes > bytes)
        return false;
    job->plan = *p;
    job->memory = (char *)p + plan_bytes();
    return n->keep && p->layers == n->layers && p->k == n->k && p->slope == n->slope &&
           p->order.channels == n->channels && p->order.input_channels[PIECE_B] == n->in_channels &&
           p->boundary.kind == n->boundary.kind &&
           has_fixed_value(p->boundary) == has_fixed_value(n->boundary);
}

cenn_status cenn_network_backward(const cenn_network *network, const cenn_batch *grad,
                                  const cenn_network_gradients *gradients, void *workspace,
                                  size_t bytes)
{
    NetworkCall job = {.input = grad};
    cenn_network_gradients out = CENN_NETWORK_GRADIENTS_INIT;
    const cenn_status status =
        adopt_options(&out, gradients) ? adopt_network(&job.network, network) : CENN_ERROR_ARGUMENT;
    if (status)
        return status;
    if (!resume(&job, workspace, bytes))
        return CENN_ERROR_WORKSPACE;
    const Strips *group = &job.plan.group;
    const cenn_plane grid = {NULL, group->type, (size_t)group->down.grid_size,
                             (size_t)group->across.grid_size, 0};
    BatchChecks checks;
    job.output = out.u.first.data ? &out.u : NULL;
    cenn_start_batch_checks(&checks, &(cenn_batch){grid, job.plan.count, 0});
    check_weights(&checks, &job, (const void *[]){out.a, out.b, out.bias}, AS_OUTPUT);
    if (check_job(&checks, &job, true, workspace))
        return checks.planes.status;
    run_shares(job, backward_share,
               group->lanes > 1 ? adjoint_boundary(job.plan.boundary) : job.plan.boundary);
    sum_gradients(&job, &out);
    return CENN_OK;
}
