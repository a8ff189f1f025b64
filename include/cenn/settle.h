/*
 * The picture that a network settles to, found without integration where that is provably right.
 * docs/templates.md says when each way applies.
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

/* As a cenn_plane, but its cells may also be bytes. */
typedef struct cenn_picture {
    void *data;
    cenn_pixel type;
    size_t rows, cols;
    ptrdiff_t stride;
} cenn_picture;

static inline cenn_picture cenn_picture_of(cenn_plane plane)
{
    cenn_picture picture = {plane.data, (cenn_pixel)plane.type, plane.rows, plane.cols,
                            plane.stride};
    return picture;
}

/* A layer's first state: the stage's input, or else the picture if it has data, or the value. */
typedef struct cenn_first_state {
    int from_input;
    cenn_picture picture;
    double value;
} cenn_first_state;

typedef struct cenn_stage {
    const cenn_simulation *simulation;
    const cenn_first_state *starts; /* one for each layer; NULL starts all at 0 */
    int direct_only; /* rather than integrate, end the call with CENN_ERROR_CANCELLED */
} cenn_stage;

typedef enum cenn_way {
    CENN_WAY_INTEGRATION,
    CENN_WAY_CLOSED_FORM, /* no cell sees a neighbour's state */
    CENN_WAY_WAVE,        /* cells only ever leave one colour */
    CENN_WAY_RANK,        /* an order statistic of the input */
    CENN_WAY_BIT_STEPS    /* the classic DT-CNN, at one bit a cell */
} cenn_way;

typedef struct cenn_stage_outcome {
    cenn_way way;
    int cut_short; /* it was to run until settled, and the integration ended first */
} cenn_stage_outcome;

/*
 * Runs a chain of `count` stages. The first one's input is `image`, and each later one's is the
 * output of the last layer of the stage before. `out` gets the last such output, rounded if it
 * holds bytes. `outcomes` has an entry for each stage, or is NULL.
 *
 * A stage's output is that of cenn_simulate, to within one 8-bit level. An order statistic is
 * exact, where the integration overshoots it by up to two levels. Only an integration uses
 * `threads`. It and long runs of bit steps call `progress`. A stage with a `frame` is always
 * integrated.
 *
 * The pictures have one size, and any types. The simulations' planes are f64 if `image` is, and
 * f32 otherwise. `out` may be `image` itself, and may overlap nothing else.
 *
 * Black-and-white pictures take five bits a cell and a queue, and stay in bits between stages. A
 * grey result takes a plane, unless it is the last and `out` is of its type.
 */
CENN_API cenn_status cenn_settle(const cenn_stage *stages, size_t count, const cenn_picture *image,
                                 const cenn_picture *out, cenn_stage_outcome *outcomes);

/* "integration", "closed-form", "wave", "rank" or "bit-steps"; NULL for any other value. */
CENN_API const char *cenn_way_name(cenn_way way);

#endif
