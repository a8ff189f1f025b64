/*
 * The kernels for a batch of images, on several threads. The rules of <cenn/kernels.h> hold, with
 * these changes:
 *
 * Results   Each image's result is bit-identical to that of a single call. A sum over the batch
 *           adds the images' results in order. Neither depends on the variant or the threads.
 * Threads   A call shares its work among the pool's threads, which all take the caller's
 *           floating-point mode. It stays on the calling thread if the pool is NULL or the work is
 *           brief.
 * Overlap   An output may not lie between the first and the last cell of another argument.
 * Memory    A call may allocate, but the amount stops growing at 1024 images.
 */
#ifndef CENN_BATCH_H
#define CENN_BATCH_H

#include "dynamics.h"
#include "kernels.h"

/*
 * A batch of `count` planes, 1 or more, each starting `pitch` cells after the previous plane. An
 * input's pitch may be 0, which repeats one plane. To leave a batch out, set first.data to NULL.
 */
typedef struct cenn_batch {
    cenn_plane first;
    size_t count;
    ptrdiff_t pitch;
} cenn_batch;

/* Makes a batch of `count` planes that follow each other with no gap, starting with `first`. */
static inline cenn_batch cenn_batch_of(cenn_plane first, size_t count)
{
    cenn_batch batch = {first, count, (ptrdiff_t)first.rows * first.stride};
    return batch;
}

/*
 * A pool of threads that sleep between calls. A call that finds its pool in use, or that is made in
 * the child of a fork(), runs on the calling thread alone.
 */
typedef struct cenn_pool cenn_pool;

/* Creates a pool. `threads` includes the calling thread, and 0 means cenn_default_threads(). */
CENN_API cenn_status cenn_pool_open(int threads, cenn_pool **pool);

/* Ends the threads and frees the pool, which no call may be using. NULL is ignored. */
CENN_API void cenn_pool_close(cenn_pool *pool);

/* Each cenn_batch_NAME applies cenn_NAME to every image of a batch. */
CENN_API cenn_status cenn_batch_correlate(cenn_pool *pool, const cenn_plane *weights,
                                          cenn_boundary boundary, const cenn_batch *images,
                                          const cenn_batch *out);

CENN_API cenn_status cenn_batch_drive(cenn_pool *pool, const cenn_plane *b, double bias,
                                      cenn_boundary boundary, const cenn_batch *u,
                                      const cenn_batch *drive);

CENN_API cenn_status cenn_batch_derivative(cenn_pool *pool, const cenn_plane *a,
                                           cenn_boundary boundary, const cenn_batch *x,
                                           const cenn_batch *drive, const cenn_batch *dxdt);

CENN_API cenn_status cenn_batch_layer_forward(cenn_pool *pool, const cenn_layer *layer,
                                              const cenn_batch *y, const cenn_batch *u,
                                              const cenn_batch *y_next);

/* Like cenn_gradients. The gradients of the templates and the bias are summed over the batch. */
typedef struct cenn_batch_gradients {
    cenn_batch y, u;
    cenn_plane a, b;
    double bias;
} cenn_batch_gradients;

/* Even a single image can use two threads, one for A's gradients and one for B's. */
CENN_API cenn_status cenn_batch_layer_backward(cenn_pool *pool, const cenn_layer *layer,
                                               const cenn_batch *grad, const cenn_batch *y_next,
                                               const cenn_batch *y, const cenn_batch *u,
                                               cenn_batch_gradients *gradients);

/*
 * The same calls with two boundaries, as a cylinder needs. `sides` applies to the west and the
 * east, including the corners. `ends`, or the layer's own boundary, applies above and below. For a
 * single plane, pass cenn_batch_of(plane, 1) and a NULL pool.
 */
CENN_API cenn_status cenn_batch_drive_sides(cenn_pool *pool, const cenn_plane *b, double bias,
                                            cenn_boundary ends, cenn_boundary sides,
                                            const cenn_batch *u, const cenn_batch *drive);

CENN_API cenn_status cenn_batch_derivative_sides(cenn_pool *pool, const cenn_plane *a,
                                                 cenn_boundary ends, cenn_boundary sides,
                                                 const cenn_batch *x, const cenn_batch *drive,
                                                 const cenn_batch *dxdt);

CENN_API cenn_status cenn_batch_layer_forward_sides(cenn_pool *pool, const cenn_layer *layer,
                                                    cenn_boundary sides, const cenn_batch *y,
                                                    const cenn_batch *u, const cenn_batch *y_next);

CENN_API cenn_status cenn_batch_layer_backward_sides(cenn_pool *pool, const cenn_layer *layer,
                                                     cenn_boundary sides, const cenn_batch *grad,
                                                     const cenn_batch *y_next, const cenn_batch *y,
                                                     const cenn_batch *u,
                                                     cenn_batch_gradients *gradients);

/*
 * Runs cenn_simulate on each image, and each run settles independently. `outcomes` is NULL or has
 * an entry for each image. All images share the simulation's maps. The pool replaces `threads`,
 * `frame` must be NULL, and `progress` counts finished images. The first error stops all runs.
 */
CENN_API cenn_status cenn_batch_simulate(cenn_pool *pool, const cenn_simulation *simulation,
                                         const cenn_batch *u, const cenn_batch *state,
                                         cenn_simulation_outcome *outcomes);

#endif
