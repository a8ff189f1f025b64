/*
 * Computing the picture that a network settles to. Where a direct method provably gives the same
 * picture, the integration is skipped. docs/templates.md says when each method applies.
 */
#ifndef CENN_SETTLE_H
#define CENN_SETTLE_H

#include "dynamics.h"

typedef enum cenn_pixel {
    CENN_PIXEL_F32 = CENN_F32, /* black is +1 and white is −1 */
    CENN_PIXEL_F64 = CENN_F64,
    CENN_PIXEL_U8,  /* levels from black at 0 to white at 255 */
    CENN_PIXEL_BOOL /* bytes: black is 0 and white is 1 */
} cenn_pixel;

/* A picture is like a cenn_plane, but its pixels may also be bytes. */
typedef struct cenn_picture {
    void *data;
    cenn_pixel type;
    size_t rows, cols;
    ptrdiff_t stride;
} cenn_picture;

/* Returns a picture that views the same memory as a plane. */
static inline cenn_picture cenn_picture_of(cenn_plane plane)
{
    cenn_picture picture = {plane.data, (cenn_pixel)plane.type, plane.rows, plane.cols,
                            plane.stride};
    return picture;
}

/* A layer starts from the stage's input if `from_input`, else from `picture`, else from `value`. */
typedef struct cenn_first_state {
    int from_input;
    cenn_picture picture;
    double value;
} cenn_first_state;

/* One network in a chain. */
typedef struct cenn_stage {
    const cenn_simulation *simulation;
    const cenn_first_state *starts; /* one for each layer; if NULL, all layers start at 0 */
    int direct_only; /* if set, a stage that needs integration returns CENN_ERROR_CANCELLED */
} cenn_stage;

/* How a stage's output was computed. */
typedef enum cenn_way {
    CENN_WAY_INTEGRATION,
    CENN_WAY_CLOSED_FORM, /* a formula, as no cell depends on a neighbour's state */
    CENN_WAY_WAVE,        /* propagation, as cells change colour in one direction only */
    CENN_WAY_RANK,        /* an order statistic of the input, such as the median */
    CENN_WAY_BIT_STEPS    /* the steps of a discrete-time CNN, at one bit a cell */
} cenn_way;

typedef struct cenn_stage_outcome {
    cenn_way way;
    int cut_short; /* set if a run until settled ended before it had settled */
} cenn_stage_outcome;

/*
 * Runs a chain of `count` stages. The first stage's input is `image`, and each later stage's input
 * is the output of the previous stage's last layer. `out` gets the final output, rounded if it
 * holds bytes. `outcomes` is NULL or has an entry for each stage.
 *
 * A stage's output equals that of cenn_simulate to within one 8-bit level. An order statistic is
 * exact, whereas integration overshoots it by up to two levels. Only integration uses `threads`,
 * and only integration and long runs of bit steps call `progress`. A stage with a `frame` callback
 * is always integrated.
 *
 * All pictures must have the same size, but may differ in type. The simulations' planes must be f64
 * if `image` is, and f32 otherwise. `out` may be `image` itself, but may overlap nothing else.
 *
 * Black-and-white pictures need five bits a cell and a queue, and stay as bits between stages. A
 * grey result needs one plane, unless it is the last and `out` has its type.
 */
CENN_API cenn_status cenn_settle(const cenn_stage *stages, size_t count, const cenn_picture *image,
                                 const cenn_picture *out, cenn_stage_outcome *outcomes);

/* Returns "integration", "closed-form", "wave", "rank" or "bit-steps", or NULL for other values. */
CENN_API const char *cenn_way_name(cenn_way way);

#endif
