/*
 * The correlation, the forward layer and the derivative over a batch. A cell's result does not
 * depend on what is computed beside it, so a call takes whichever route suits its shape:
 *
 *     bands     fewer images than threads: each is cut into bands of rows
 *     lanes     small images, where the packed kernels gain more than packing costs
 *     images    otherwise, one plane call after another
 */
#include <stdlib.h>

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/pool.h"
#include "solvers/batch/group.h"

enum {
    LEAST_BAND = 16, /* the fewest rows in a band, not counting 2K more for the seams */
    PLANES = 3,      /* y, u and the result */
    PACKING_TAPS = 5 /* packing or unpacking a cell takes as long as this many taps */
};

typedef enum {
    DRIVE,      /* A ⋆ y + bias: the caller's B and u take the places of A and y */
    DERIVATIVE, /* y is the state, and u the drive */
    LAYER
} Operation;

typedef struct {
    Operation operation;
    cenn_layer layer;
    cenn_boundary sides;
    cenn_batch y, u, out;
    const Kernels *kernels;
    ptrdiff_t k; /* the rows of a template */
    size_t tasks, bands;
    const Ghosts *ghosts; /* only for the route through lanes */
    char *scratch;
    size_t scratch_bytes; /* the scratch memory of one task */
} ForwardBatch;

static void apply(const ForwardBatch *job, const cenn_plane planes[PLANES])
{
    const cenn_layer *layer = &job->layer;
    const Boundaries boundaries = {layer->boundary, job->sides};
    if (job->operation == DRIVE)
        job->kernels->correlate(&layer->a, layer->bias, &boundaries, &planes[0], &planes[2]);
    else if (job->operation == DERIVATIVE)
        job->kernels->derivative(&layer->a, &boundaries, &planes[0], &planes[1], &planes[2]);
    else
        job->kernels->layer_forward(layer, &job->sides, &planes[0], &planes[1], &planes[2]);
}

static void find_image(const ForwardBatch *job, size_t index, cenn_plane planes[PLANES])
{
    planes[0] = image_of(&job->y, index);
    planes[1] = image_of(&job->u, index);
    planes[2] = image_of(&job->out, index);
}

static void run_images(void *context, size_t task, int worker)
{
    const ForwardBatch *job = context;
    const Range images = share_of((ptrdiff_t)job->out.count, task, job->tasks);
    (void)worker;
    for (ptrdiff_t n = images.from; n < images.to; n++) {
        cenn_plane planes[PLANES];
        find_image(job, (size_t)n, planes);
        apply(job, planes);
    }
}

/*
 * Recomputes the K/2 rows from `top` on, which lie at a seam between two bands. It works on a copy
 * that also has their true neighbours above and below.
 */
static void mend_rows(const ForwardBatch *job, const cenn_plane image[PLANES], ptrdiff_t top,
                      size_t task)
{
    void *scratch = job->scratch + task * job->scratch_bytes;
    const ptrdiff_t r = job->k / 2, cols = (ptrdiff_t)image[2].cols;
    cenn_plane copies[PLANES];
    for (int p = 0; p < PLANES; p++) {
        copies[p] = (cenn_plane){scratch, image[2].type, (size_t)(3 * r), (size_t)cols, cols};
        scratch = bytes_at(&copies[p], 3 * r, 0);
        for (ptrdiff_t i = 0; p < 2 && image[p].data && i < 3 * r; i++) {
            const cenn_plane row = row_of(&copies[p], (size_t)i);
            copy_cells(&row, &image[p], wrapped(top - r + i, (ptrdiff_t)image[p].rows), 0);
        }
    }
    apply(job, copies);
    const cenn_plane mended = view_of(&image[2], (Box){{top, top + r}, {0, cols}});
    copy_cells(&mended, &copies[2], r, 0);
}

/* The kernel treats a band as a whole grid, so the rows at its seams have to be mended. */
static void run_band(void *context, size_t task, int worker)
{
    const ForwardBatch *job = context;
    cenn_plane image[PLANES], band[PLANES];
    find_image(job, task / job->bands, image);
    const Box whole = box_of(&image[2]);
    const Range rows = share_of(whole.rows.to, task % job->bands, job->bands);
    (void)worker;
    for (int p = 0; p < PLANES; p++)
        band[p] = image[p].data ? view_of(&image[p], (Box){rows, whole.cols}) : image[p];
    apply(job, band);
    const bool wraps = job->layer.boundary.kind == CENN_BOUNDARY_PERIODIC;
    if (job->k > 1 && (wraps || rows.from > 0))
        mend_rows(job, image, rows.from, task);
    if (job->k > 1 && (wraps || rows.to < whole.rows.to))
        mend_rows(job, image, rows.to - job->k / 2, task);
}

static void load_images(const ForwardBatch *job, const cenn_batch *batch, size_t first, void *plane)
{
    if (!batch->first.data)
        return;
    cenn_group_load(job->ghosts->strips, batch, first, plane);
    ghosts_refresh(job->ghosts, plane);
}

static void run_lanes(void *context, size_t task, int worker)
{
    const ForwardBatch *job = context;
    const Strips *g = job->ghosts->strips;
    void *y = first_plane(g, job->scratch + task * job->scratch_bytes), *u = planes_after(g, y, 1),
         *out = planes_after(g, y, 2);
    /* An infinite tap on a ghost cell of 0 gives NaN, so it must not be skipped. */
    const bool finite = (!job->layer.a.data || is_finite_plane(&job->layer.a)) &&
                        (!job->layer.b.data || is_finite_plane(&job->layer.b));
    const float rounded_bias = (float)job->layer.bias;
    const PackedLayer layer = {g->shape,
                               job->k,
                               {{job->layer.b.data, u, 1}, {job->layer.a.data, y, 1}},
                               g->type == CENN_F32 ? (const void *)&rounded_bias : &job->layer.bias,
                               .channels = 1,
                               .result = job->operation == LAYER ? LAYER_OUTPUT : LAYER_SUM,
                               .slope = job->layer.activation.slope,
                               .zero_ghosts = is_zero_boundary(job->sides) && finite};
    const Range groups = share_of((ptrdiff_t)groups_for(g, job->out.count), task, job->tasks);
    (void)worker;
    cenn_ghosts_set_all(g, job->layer.boundary.value, y);
    cenn_ghosts_set_all(g, job->layer.boundary.value, u);
    for (ptrdiff_t first = groups.from * g->lanes; first < groups.to * g->lanes;
         first += g->lanes) {
        load_images(job, &job->y, (size_t)first, y);
        load_images(job, &job->u, (size_t)first, u);
        g->kernels->packed_layer(&layer, out);
        cenn_group_store(g, out, &job->out, (size_t)first);
    }
}

static cenn_status run_job(cenn_pool *pool, ForwardBatch job)
{
    const cenn_plane *grid = &job.out.first;
    const cenn_layer *layer = &job.layer;
    const size_t count = job.out.count, k = layer_template(layer)->rows,
                 width = layer_template(layer)->cols;
    const double terms = !!layer->a.data + !!layer->b.data, taps = terms * (double)(k * width);
    const size_t threads = cenn_pool_threads_for(pool, cells_of(&job.out) * taps);
    TaskList batch = {run_images, NULL, &job, 0};
    Strips group;
    Ghosts ghosts;
    job.kernels = cenn_kernels(grid->type);
    job.k = (ptrdiff_t)k;
    job.tasks = threads < count ? threads : count;
    job.bands = (size_t)min_index(divide_up((ptrdiff_t)threads, (ptrdiff_t)count),
                                  (ptrdiff_t)grid->rows / (LEAST_BAND + 2 * job.k));
    if (job.bands > 1) {
        batch.task = run_band;
        job.tasks = count * job.bands;
        job.scratch_bytes = PLANES * (k / 2 * 3) * grid->cols * cell_bytes(grid->type);
    } else if (job.operation != DERIVATIVE && layer->activation.kind == CENN_ACTIVATION_PWL &&
               k == width && is_same_boundary(layer->boundary, job.sides) &&
               cenn_prefers_lanes(grid, k, count, taps / (taps + PACKING_TAPS * (terms + 1)))) {
        batch.task = run_lanes;
        group = group_layout(grid, job.k, true);
        cenn_ghosts_plan(&ghosts, &group, group.margin, layer->boundary);
        job.ghosts = &ghosts;
        job.scratch_bytes = PLANES * plane_bytes(&group);
    }
    job.scratch_bytes = (size_t)round_up((ptrdiff_t)job.scratch_bytes, MAX_VECTOR_BYTES);
    if (job.scratch_bytes) {
        job.scratch = cenn_os_aligned_alloc(MAX_VECTOR_BYTES, job.tasks * job.scratch_bytes);
        if (!job.scratch)
            return CENN_ERROR_MEMORY;
    }
    batch.count = job.tasks;
    cenn_pool_share(pool, batch);
    cenn_os_aligned_free(job.scratch);
    return CENN_OK;
}

/* A single image with no pool and one boundary can go straight to the function for a plane. */
static bool is_plain_call(const cenn_pool *pool, cenn_boundary ends, cenn_boundary sides,
                          const cenn_batch *out)
{
    return !pool && is_same_boundary(ends, sides) && is_single(out);
}

static cenn_status run_checked(cenn_pool *pool, Operation operation, const cenn_layer *layer,
                               cenn_boundary sides, const cenn_batch *y, const cenn_batch *u,
                               const cenn_batch *out)
{
    BatchChecks checks;
    cenn_start_batch_checks(&checks, out);
    cenn_check_batch(&checks, out, AS_OUTPUT);
    cenn_check_batch_layer(&checks, layer, y, u);
    check_boundary(&checks.planes, sides);
    if (operation == DERIVATIVE)
        cenn_check_batch(&checks, u, AS_INPUT);
    if (checks.planes.status)
        return checks.planes.status;
    ForwardBatch job = {operation, *layer, sides, .out = *out};
    if (layer->a.data)
        job.y = *y;
    if (layer->b.data || operation == DERIVATIVE)
        job.u = *u;
    return run_job(pool, job);
}

cenn_status cenn_batch_drive_sides(cenn_pool *pool, const cenn_plane *b, double bias,
                                   cenn_boundary ends, cenn_boundary sides, const cenn_batch *u,
                                   const cenn_batch *drive)
{
    if (is_plain_call(pool, ends, sides, drive) && is_single(u))
        return cenn_drive(b, bias, ends, &u->first, &drive->first);
    if (!b)
        return CENN_ERROR_ARGUMENT;
    return run_checked(pool, DRIVE, &(cenn_layer){*b, .bias = bias, .boundary = ends}, sides, u,
                       NULL, drive);
}

cenn_status cenn_batch_derivative_sides(cenn_pool *pool, const cenn_plane *a, cenn_boundary ends,
                                        cenn_boundary sides, const cenn_batch *x,
                                        const cenn_batch *drive, const cenn_batch *dxdt)
{
    if (is_plain_call(pool, ends, sides, dxdt) && is_single(x) && is_single(drive))
        return cenn_derivative(a, ends, &x->first, &drive->first, &dxdt->first);
    if (!a)
        return CENN_ERROR_ARGUMENT;
    return run_checked(pool, DERIVATIVE, &(cenn_layer){*a, .boundary = ends}, sides, x, drive,
                       dxdt);
}

cenn_status cenn_batch_layer_forward_sides(cenn_pool *pool, const cenn_layer *layer,
                                           cenn_boundary sides, const cenn_batch *y,
                                           const cenn_batch *u, const cenn_batch *y_next)
{
    if (!layer)
        return CENN_ERROR_ARGUMENT;
    if (is_plain_call(pool, layer->boundary, sides, y_next) && is_single(y) && is_single(u))
        return cenn_layer_forward(layer, &y->first, &u->first, &y_next->first);
    return run_checked(pool, LAYER, layer, sides, y, u, y_next);
}

cenn_status cenn_batch_drive(cenn_pool *pool, const cenn_plane *b, double bias,
                             cenn_boundary boundary, const cenn_batch *u, const cenn_batch *drive)
{
    return cenn_batch_drive_sides(pool, b, bias, boundary, boundary, u, drive);
}

cenn_status cenn_batch_correlate(cenn_pool *pool, const cenn_plane *weights, cenn_boundary boundary,
                                 const cenn_batch *images, const cenn_batch *out)
{
    return cenn_batch_drive(pool, weights, 0, boundary, images, out);
}

cenn_status cenn_batch_derivative(cenn_pool *pool, const cenn_plane *a, cenn_boundary boundary,
                                  const cenn_batch *x, const cenn_batch *drive,
                                  const cenn_batch *dxdt)
{
    return cenn_batch_derivative_sides(pool, a, boundary, boundary, x, drive, dxdt);
}

cenn_status cenn_batch_layer_forward(cenn_pool *pool, const cenn_layer *layer, const cenn_batch *y,
                                     const cenn_batch *u, const cenn_batch *y_next)
{
    return cenn_batch_layer_forward_sides(pool, layer, layer ? layer->boundary : (cenn_boundary){0},
                                          y, u, y_next);
}
