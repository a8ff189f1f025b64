/*
 * Learning a template, either from the gradients of a run or by a search that needs only example
 * pictures. The network is that of <cenn/dynamics.h>, with one layer and linear templates A and B.
 */
#ifndef CENN_LEARNING_H
#define CENN_LEARNING_H

#include <stdint.h>

#include "dynamics.h"

/* Where cenn_simulate_backward puts its results. It skips each plane whose data is NULL. */
typedef struct cenn_run_gradients {
    size_t size;
    cenn_plane a, b;               /* the sizes of the simulation's templates */
    cenn_plane u, state, bias_map; /* the size of the grid */
    double bias;
} cenn_run_gradients;

// clang-format off
#define CENN_RUN_GRADIENTS_INIT \
    {sizeof(cenn_run_gradients), CENN_NO_PLANE, CENN_NO_PLANE, CENN_NO_PLANE, CENN_NO_PLANE, \
     CENN_NO_PLANE, 0}
// clang-format on

/*
 * Backpropagates through the run that cenn_simulate makes from `state`. It takes grad = ∂loss/∂x at
 * the end of that run, and overwrites the requested gradients. The run must use Euler and a fixed
 * `time`. It may have `sides` and full-range cells, but frozen cells, a τ map or anything else from
 * <cenn/terms.h> is CENN_ERROR_ARGUMENT. σ' is 0 at ±1, and no gradient passes through a full-range
 * cell that a step left at ±1. The call runs on the calling thread, never calls `frame`, and gives
 * bit-identical results on every variant.
 *
 * For n steps it allocates about 2·√n + 10 planes and runs forward twice. If a plane for each step
 * fits in 12 MiB, it runs forward only once. After an error no gradient has been written.
 */
CENN_API cenn_status cenn_simulate_backward(const cenn_simulation *simulation,
                                            const cenn_plane *grad, const cenn_plane *u,
                                            const cenn_plane *state, cenn_run_gradients *gradients);

#define CENN_MAX_LEARNED_RADIUS 3
#define CENN_MAX_LEARNED_TAPS 49

/* Which taps of a template are tied to one value. */
typedef enum cenn_symmetry {
    CENN_SYMMETRY_ANY,        /* the search tries each of the following in turn */
    CENN_SYMMETRY_ISOTROPIC,  /* unchanged by quarter turns and mirrors */
    CENN_SYMMETRY_LEFT_RIGHT, /* the west half mirrors the east */
    CENN_SYMMETRY_UP_DOWN,    /* the north half mirrors the south */
    CENN_SYMMETRY_POINT,      /* unchanged by a half turn */
    CENN_SYMMETRY_NONE
} cenn_symmetry;

/* The initial state of a run. */
typedef enum cenn_start {
    CENN_START_ANY, /* 0, +1, −1 and the input are all tried */
    CENN_START_NUMBER,
    CENN_START_INPUT
} cenn_start;

typedef struct cenn_learning_options {
    size_t size;
    /* Up to CENN_MAX_LEARNED_RADIUS. 0 tries 1, and larger radii where A is only a centre tap. */
    int radius;
    cenn_symmetry symmetry;
    cenn_start start;
    double state; /* for CENN_START_NUMBER */
    cenn_boundary boundary;
    int any_boundary; /* if set, other boundaries are tried where `boundary` fails */
    int rounds;       /* the most rounds of gradient descent; 0 skips descent */
    double seconds;   /* the approximate time limit; 0 means none */
    uint64_t seed;
    int threads;             /* 0 means cenn_default_threads() */
    cenn_progress *progress; /* reports the fraction of the rounds that is done */
    void *user;
} cenn_learning_options;

// clang-format off
#define CENN_LEARNING_OPTIONS_INIT \
    {sizeof(cenn_learning_options), 0, CENN_SYMMETRY_ANY, CENN_START_ANY, 0, \
     {CENN_BOUNDARY_FIXED, -1}, 0, 6, 60, 1, 1, NULL, NULL}
// clang-format on

/* A learned template, and how well it does on the examples when simulated until it settles. */
typedef struct cenn_learned {
    size_t size;
    size_t k;
    double a[CENN_MAX_LEARNED_TAPS], b[CENN_MAX_LEARNED_TAPS], bias; /* K×K, by rows */
    cenn_symmetry symmetry;
    cenn_start start;
    double state;
    cenn_boundary boundary;
    int exact; /* every run settled, and no cell is wrong */
    /*
     * The fraction of cells that are wrong. A cell is wrong if it is off by half a level of an
     * 8-bit picture, or by 1.5 levels if the targets are grey.
     */
    double error;
    double rms; /* the root mean square of output − target */
    /* The relative error that every tap and the bias can tolerate. Both are 0 for grey targets. */
    double margin; /* proven for all smaller errors; 0 unless A is only a centre tap */
    double noise;  /* measured: every random trial with this error stayed exact */
    /* Set if `seconds` or the callback ended the search, which is then not repeatable. */
    int cut_short;
} cenn_learned;

// clang-format off
#define CENN_LEARNED_INIT \
    {sizeof(cenn_learned), 0, {0}, {0}, 0, CENN_SYMMETRY_ANY, CENN_START_ANY, 0, \
     {CENN_BOUNDARY_FIXED, 0}, 0, 0, 0, 0, 0, 0}
// clang-format on

/*
 * Searches for a template that turns each of `count` inputs into its target. All planes are f32,
 * the targets lie within ±1, and pairs may differ in size. `options` may be NULL.
 *
 * Failing to learn is not an error, so check `exact`. `learned` gets the best template found, even
 * after CENN_ERROR_CANCELLED. Unless the search was cut short, the result depends on neither the
 * variant nor the threads.
 */
CENN_API cenn_status cenn_learn(const cenn_learning_options *options, size_t count,
                                const cenn_plane *inputs, const cenn_plane *targets,
                                cenn_learned *learned);

#endif
