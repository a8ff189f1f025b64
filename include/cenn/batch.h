/*
 * The kernels over many images, and on many threads. The rules of <cenn/kernels.h> hold, but:
 *
 * Bits      Each image gets the bits of a single call. A sum over the batch adds the images' own
 *           results in order. Neither depends on the variant or the threads.
 * Threads   A call shares its work among the pool's threads, or stays on the calling one if the
 *           pool is NULL or the work is brief. All take the caller's floating-point mode.
 * Overlap   An output may not lie between the first and the last cell of another argument.
 * Memory    A call may allocate, but no more for a large batch than for one of 1024 images.
 */
#ifndef CENN_BATCH_H
#define CENN_BATCH_H

#include "dynamics.h"
#include "kernels.h"

/*
 * `count` planes, 1 or more, each `pitch` cells after the one before. An input's pitch may be 0,
 * which repeats one plane. A batch whose first.data is NULL is absent.
 */
typedef struct cenn_batch {
    cenn_plane first;
    size_t count;
    ptrdiff_t pitch;
} cenn_batch;

/* `first`, and the planes that follow it with no gap. */
static inline cenn_batch cenn_batch_of(cenn_plane first, size_t count)
{
    cenn_batch batch = {first, count, (ptrdiff_t)first.rows * first.stride};
    return batch;
}

/*
 * Threads that sleep between calls. A call that finds its pool in use, or that is made in the child
 * of a fork(), runs on the calling thread alone.
 */
typedef struct cenn_pool cenn_pool;

/* `threads` counts the caller's own; 0 is cenn_default_threads(). */
CENN_API cenn_status cenn_pool_open(int threads, cenn_pool **pool);

/* Ends the threads. No call may be using the pool. Accepts NULL. */
CENN_API void cenn_pool_close(cenn_pool *pool);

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

/* As cenn_gradients. The templates' and the bias's are summed over the batch. */
typedef struct cenn_batch_gradients {
    cenn_batch y, u;
    cenn_plane a, b;
    double bias;
} cenn_batch_gradients;

/* One image can use two threads: one for A's term, and one for B's. */
CENN_API cenn_status cenn_batch_layer_backward(cenn_pool *pool, const cenn_layer *layer,
                                               const cenn_batch *grad, const cenn_batch *y_next,
                                               const cenn_batch *y, const cenn_batch *u,
                                               cenn_batch_gradients *gradients);

/*
 * The same calls with a pair of boundaries, as for a cylinder. `sides` lies to the west and the
 * east, corners included. Above and below lies `ends`, or the layer's own boundary. For one plane,
 * pass cenn_batch_of(plane, 1) and no pool.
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
 * cenn_simulate for each image, which ends in its own time; `outcomes` has an entry for each, or is
 * NULL. The maps are shared. The pool takes the place of `threads`, `frame` must be NULL, and
 * `progress` counts the images that are done. The first error stops the other runs.
 */
CENN_API cenn_status cenn_batch_simulate(cenn_pool *pool, const cenn_simulation *simulation,
                                         const cenn_batch *u, const cenn_batch *state,
                                         cenn_simulation_outcome *outcomes);

#endif
