/*
 * Learning a template: the gradients of a run, and a search that needs only example pictures. The
 * network is that of <cenn/dynamics.h>, with one layer and the linear templates A and B.
 */
#ifndef CENN_LEARNING_H
#define CENN_LEARNING_H

#include <stdint.h>

#include "dynamics.h"

/* Where cenn_simulate_backward puts its results. It skips each plane whose data is NULL. */
typedef struct cenn_run_gradients {
    size_t size;
    cenn_plane a, b;               /* the sizes of the simulation's own */
    cenn_plane u, state, bias_map; /* the size of the grid */
    double bias;
} cenn_run_gradients;

// clang-format off
#define CENN_RUN_GRADIENTS_INIT \
    {sizeof(cenn_run_gradients), CENN_NO_PLANE, CENN_NO_PLANE, CENN_NO_PLANE, CENN_NO_PLANE, \
     CENN_NO_PLANE, 0}
// clang-format on

/*
 * Given grad = ∂loss/∂x at the end of the run that cenn_simulate makes from `state`, overwrites the
 * gradients asked for. The run must be by Euler, to a `time`, with no frozen cells, no τ map and
 * nothing from <cenn/terms.h> but `sides` and full-range cells; any other is CENN_ERROR_ARGUMENT.
 * σ' is 0 at ±1, and nothing passes back through a full-range cell that a step left there.
 * It runs on the calling thread, shows no frames, and gives the same bits on every variant.
 *
 * For n steps it allocates about 2·√n + 10 planes, and runs forward twice; or just once, if a plane
 * for each step fits in 12 MiB. After an error no gradient has been written.
 */
CENN_API cenn_status cenn_simulate_backward(const cenn_simulation *simulation,
                                            const cenn_plane *grad, const cenn_plane *u,
                                            const cenn_plane *state, cenn_run_gradients *gradients);

#define CENN_MAX_LEARNED_RADIUS 3
#define CENN_MAX_LEARNED_TAPS 49

/* Which taps of a template are tied to one value. */
typedef enum cenn_symmetry {
    CENN_SYMMETRY_ANY,        /* each of the others in turn */
    CENN_SYMMETRY_ISOTROPIC,  /* unchanged by quarter turns and mirrors */
    CENN_SYMMETRY_LEFT_RIGHT, /* the west half mirrors the east */
    CENN_SYMMETRY_UP_DOWN,    /* the north half mirrors the south */
    CENN_SYMMETRY_POINT,      /* unchanged by a half turn */
    CENN_SYMMETRY_NONE
} cenn_symmetry;

/* The first state of a run. */
typedef enum cenn_start {
    CENN_START_ANY, /* 0, +1, −1 and the input are all tried */
    CENN_START_NUMBER,
    CENN_START_INPUT
} cenn_start;

typedef struct cenn_learning_options {
    size_t size;
    int radius; /* 1 to CENN_MAX_LEARNED_RADIUS. 0 tries 1, and for uncoupled templates more. */
    cenn_symmetry symmetry;
    cenn_start start;
    double state; /* for CENN_START_NUMBER */
    cenn_boundary boundary;
    int any_boundary; /* if `boundary` does not serve, try others */
    int rounds;       /* of descent, at most; 0 leaves it out */
    double seconds;   /* the search ends after about so long. 0: no limit. */
    uint64_t seed;
    int threads;             /* 0: cenn_default_threads() */
    cenn_progress *progress; /* the fraction is of the rounds */
    void *user;
} cenn_learning_options;

// clang-format off
#define CENN_LEARNING_OPTIONS_INIT \
    {sizeof(cenn_learning_options), 0, CENN_SYMMETRY_ANY, CENN_START_ANY, 0, \
     {CENN_BOUNDARY_FIXED, -1}, 0, 6, 60, 1, 1, NULL, NULL}
// clang-format on

/* A template, and how it does on the examples when cenn_simulate runs it until it settles. */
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
     * The share of wrong cells. A cell is wrong if it is off by half a level of an 8-bit picture,
     * or, where the targets are grey, by one and a half.
     */
    double error;
    double rms; /* of output − target */
    /* Shares by which every tap and the bias may be off. They are 0 for grey targets. */
    double margin; /* proven for any smaller change, A's too. Only uncoupled templates have one. */
    double noise;  /* survived in every one of some random trials */
    int cut_short; /* by `seconds` or the callback, so another run may give another result */
} cenn_learned;

// clang-format off
#define CENN_LEARNED_INIT \
    {sizeof(cenn_learned), 0, {0}, {0}, 0, CENN_SYMMETRY_ANY, CENN_START_ANY, 0, \
     {CENN_BOUNDARY_FIXED, 0}, 0, 0, 0, 0, 0, 0}
// clang-format on

/*
 * Searches for a template that turns each of `count` inputs into its target. All are f32, the
 * targets lie within ±1, and pairs may differ in size. `options` may be NULL.
 *
 * Failing to learn is no error: see `exact`. `learned` is the best template so far, also after
 * CENN_ERROR_CANCELLED. Unless the search was cut short, it depends on neither the variant nor the
 * threads.
 */
CENN_API cenn_status cenn_learn(const cenn_learning_options *options, size_t count,
                                const cenn_plane *inputs, const cenn_plane *targets,
                                cenn_learned *learned);

#endif
