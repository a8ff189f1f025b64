/*
 * The backward layer over a batch. A template's gradient must be summed in the same order as in the
 * plane kernels, so images are neither packed nor cut into bands. Each image writes the gradients
 * of A, B and the bias to a row of its own, and those rows are then added in order.
 */
#include <stdlib.h>

#include "dispatch/runtime/pool.h"
#include "solvers/batch/images.h"
#include "solvers/packing/strips.h"
#include "solvers/weights.h"

enum {
    /* The images are taken in rounds of this many, which limits the memory for their rows. */
    ROUND_IMAGES = 1024
};

typedef struct {
    const Kernels *kernels;
    const cenn_layer *layer;
    cenn_boundary sides;
    const cenn_batch_gradients *wanted;
    cenn_batch grad, y_next, y, u;
    cenn_plane rows; /* the gradients' total, and then a row for each image of the round */
    Range round;
    size_t shares, halves; /* if halves is 2, A's gradients and B's are separate tasks */
} BackwardBatch;

/* Returns A's, B's or the bias's piece of a row, as a template. The bias is its first tap. */
static cenn_plane piece_of(const BackwardBatch *job, ptrdiff_t row, int piece)
{
    cenn_plane taps = *layer_template(job->layer);
    taps.data = bytes_at(&job->rows, row, piece_offset(area_of(box_of(&taps)), piece));
    taps.stride = (ptrdiff_t)taps.cols;
    return taps;
}

static void run_share(void *context, size_t task, int worker)
{
    const BackwardBatch *job = context;
    const cenn_batch_gradients *wanted = job->wanted;
    const bool does_a = task % job->halves == 0, does_b = task % job->halves == job->halves - 1;
    const Range share = share_of(length_of(job->round), task / job->halves, job->shares);
    const cenn_plane none = CENN_NO_PLANE;
    (void)worker;
    for (ptrdiff_t i = share.from; i < share.to; i++) {
        const size_t n = (size_t)(job->round.from + i);
        const cenn_plane grad = image_of(&job->grad, n), y_next = image_of(&job->y_next, n),
                         y = image_of(&job->y, n), u = image_of(&job->u, n),
                         bias = piece_of(job, 1 + i, PIECE_BIAS);
        cenn_gradients own = {does_a ? image_of(&wanted->y, n) : none,
                              does_b ? image_of(&wanted->u, n) : none,
                              does_a && wanted->a.data ? piece_of(job, 1 + i, PIECE_A) : none,
                              does_b && wanted->b.data ? piece_of(job, 1 + i, PIECE_B) : none, 0};
        job->kernels->layer_backward(job->layer, &job->sides, &grad, &y_next, &y, &u, &own);
        if (does_a)
            set_value(&bias, 0, 0, own.bias);
    }
}

static cenn_status run_job(cenn_pool *pool, BackwardBatch *job, cenn_batch_gradients *out)
{
    const ptrdiff_t count = (ptrdiff_t)job->grad.count,
                    width = layer_length(area_of(box_of(layer_template(job->layer))));
    const cenn_type type = job->grad.first.type;
    const size_t rows = 1 + (size_t)min_index(count, ROUND_IMAGES);
    job->rows = (cenn_plane){calloc(rows * (size_t)width, cell_bytes(type)), type, rows,
                             (size_t)width, width};
    if (!job->rows.data)
        return CENN_ERROR_MEMORY;
    const size_t threads = cenn_pool_threads_for(pool, 2 * cells_of(&job->grad) * (double)width);
    job->shares = threads < rows - 1 ? threads : rows - 1;
    job->halves = threads >= 2 * job->grad.count && job->y.first.data && job->u.first.data ? 2 : 1;
    const cenn_plane total = row_of(&job->rows, 0);
    for (ptrdiff_t first = 0; first < count; first += ROUND_IMAGES) {
        job->round = (Range){first, min_index(first + ROUND_IMAGES, count)};
        cenn_pool_share(pool, (TaskList){run_share, NULL, job, job->shares * job->halves});
        for (ptrdiff_t i = 1; i <= length_of(job->round); i++) {
            const cenn_plane row = row_of(&job->rows, (size_t)i);
            add_plane(job->kernels, &row, &total);
        }
    }
    const cenn_plane a = piece_of(job, 0, PIECE_A), b = piece_of(job, 0, PIECE_B),
                     bias = piece_of(job, 0, PIECE_BIAS);
    if (out->a.data)
        copy_cells(&out->a, &a, 0, 0);
    if (out->b.data)
        copy_cells(&out->b, &b, 0, 0);
    out->bias = value_at(&bias, 0, 0);
    free(job->rows.data);
    return CENN_OK;
}

/* The batch version of check_term_gradients. */
static void check_term(BatchChecks *checks, const cenn_plane *weights, const cenn_batch *of_input,
                       const cenn_plane *of_weights)
{
    expect(&checks->planes, weights->data || !(of_input->first.data || of_weights->data),
           CENN_ERROR_ARGUMENT);
    if (of_input->first.data)
        cenn_check_batch(checks, of_input, AS_OUTPUT);
    if (of_weights->data)
        check_template(&checks->planes, of_weights, weights);
    cenn_check_plane(checks, of_weights, AS_OUTPUT);
}

cenn_status cenn_batch_layer_backward_sides(cenn_pool *pool, const cenn_layer *layer,
                                            cenn_boundary sides, const cenn_batch *grad,
                                            const cenn_batch *y_next, const cenn_batch *y,
                                            const cenn_batch *u, cenn_batch_gradients *gradients)
{
    if (!layer || !gradients || !grad || !y_next)
        return CENN_ERROR_ARGUMENT;
    if (!pool && is_same_boundary(layer->boundary, sides) && is_single(grad) && is_single(y_next) &&
        is_single(y) && is_single(u) && is_single(&gradients->y) && is_single(&gradients->u)) {
        cenn_gradients own = {gradients->y.first, gradients->u.first, gradients->a, gradients->b,
                              gradients->bias};
        const cenn_status status =
            cenn_layer_backward(layer, &grad->first, &y_next->first, &y->first, &u->first, &own);
        gradients->bias = own.bias;
        return status;
    }
    BatchChecks checks;
    cenn_start_batch_checks(&checks, grad);
    check_term(&checks, &layer->a, &gradients->y, &gradients->a);
    check_term(&checks, &layer->b, &gradients->u, &gradients->b);
    cenn_check_batch_layer(&checks, layer, y, u);
    check_boundary(&checks.planes, sides);
    cenn_check_batch(&checks, grad, AS_INPUT);
    cenn_check_batch(&checks, y_next, AS_INPUT);
    if (checks.planes.status)
        return checks.planes.status;
    BackwardBatch job = {
        cenn_kernels(grad->first.type), layer, sides, gradients, *grad, .y_next = *y_next};
    if (layer->a.data)
        job.y = *y;
    if (layer->b.data)
        job.u = *u;
    return run_job(pool, &job, gradients);
}

cenn_status cenn_batch_layer_backward(cenn_pool *pool, const cenn_layer *layer,
                                      const cenn_batch *grad, const cenn_batch *y_next,
                                      const cenn_batch *y, const cenn_batch *u,
                                      cenn_batch_gradients *gradients)
{
    return layer ? cenn_batch_layer_backward_sides(pool, layer, layer->boundary, grad, y_next, y, u,
                                                   gradients)
                 : CENN_ERROR_ARGUMENT;
}
