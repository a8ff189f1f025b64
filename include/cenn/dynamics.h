/*
 * The network in time, after Chua and Yang:
 *
 *     dx/dt = −x + A ⋆ σ(x) + drive,    drive = B ⋆ u + z,    σ(x) = clamp(x, −1, 1)
 *
 * A fixed boundary value stands for σ(x) and for u, as it is. The rules of <cenn/kernels.h> hold
 * here too, but a zero tap of A is skipped, and so does not spread a NaN.
 */
#ifndef CENN_DYNAMICS_H
#define CENN_DYNAMICS_H

#include <stdint.h>

#include "base.h"
#include "plane.h"
#include "terms.h"

/* For your own integrator: drive = b ⋆ u + bias, once ... */
CENN_API cenn_status cenn_drive(const cenn_plane *b, double bias, cenn_boundary boundary,
                                const cenn_plane *u, const cenn_plane *drive);

/* ... and dx/dt in its callback. Neither works in place. */
CENN_API cenn_status cenn_derivative(const cenn_plane *a, cenn_boundary boundary,
                                     const cenn_plane *x, const cenn_plane *drive,
                                     const cenn_plane *dxdt);

typedef enum cenn_method {
    CENN_METHOD_EULER,
    CENN_METHOD_RK4,
    /* x ← A ⋆ σ(x) + drive. A step is one unit of time, and dx/dt is its change. */
    CENN_METHOD_DISCRETE,
    CENN_METHOD_DISCRETE_SIGN, /* the same with σ = sign: the classic DT-CNN */
    /* Dormand and Prince's pair, which fits each step to `rtol` and `atol`. */
    CENN_METHOD_RK45
} cenn_method;

#define CENN_UNTIL_SETTLED (-1.0)

/* A run looks at whether it has settled before its first step, and then after this many. */
#define CENN_SETTLE_STEPS 32

typedef struct cenn_simulation_outcome {
    double time;
    uint64_t steps;
    uint64_t updates; /* steps × cells, less those skipped because they could not change */
    /*
     * Each cell's |dx/dt| is below the tolerance, or rounds away in a step. It also falls so fast
     * that the cells have at most some 80 times the tolerance left to go.
     */
    int settled;
} cenn_simulation_outcome;

/*
 * Shown the state on the calling thread. It may not keep or change the plane, which is not always
 * the caller's. Returning anything but 0 cancels the run.
 */
typedef int cenn_frame(void *user, const cenn_plane *state, double time);

/* Planes with data NULL are absent. */
typedef struct cenn_simulation {
    size_t size;
    cenn_plane a, b; /* square; their sizes may differ */
    double bias;
    cenn_plane bias_map; /* added to the bias, cell by cell */
    cenn_plane frozen;   /* a cell keeps its first state where this is not 0 */
    cenn_boundary boundary;
    cenn_method method;
    double step; /* the last one is cut short to end on time. RK45 only tries this one first */
    double time; /* the end, or CENN_UNTIL_SETTLED */
    /* Ends a run that does not settle. 0 is 1000 + 2 × cells: a wave can visit every cell. */
    double max_time;
    double tolerance;
    int threads; /* 0: cenn_default_threads() */
    /* Shown the first state, that after every `frame_steps` steps, and the last. */
    cenn_frame *frame;
    uint64_t frame_steps;
    cenn_progress *progress; /* the fraction is of `time`, or of `max_time` */
    void *user;
    /*
     * If not NULL, a run until settled sets it to 1 once the state looks periodic, for `progress`
     * to see. With a max_time of 0, the run ends if it still looks so at ten times that time.
     */
    int *periodic;
    /* Optional; see <cenn/terms.h>. A, B, the bias and its map are the first layer's. */
    const cenn_term *terms;
    size_t term_count;
    const cenn_cell *layers; /* NULL is one layer with τ = 1 */
    size_t layer_count;
    cenn_output output;
    const cenn_boundary *sides;   /* west and east, corners included, in place of `boundary` */
    const cenn_product *products; /* NULL, or one for each term */
    /* Multiplies τ cell by cell: one grid for all layers, or a grid for each. All are above 0. */
    cenn_plane tau_map;
    double rtol, atol; /* a step of RK45 may err by atol + rtol · |x| in any cell */
} cenn_simulation;

// clang-format off
#define CENN_SIMULATION_INIT \
    {sizeof(cenn_simulation), CENN_NO_PLANE, CENN_NO_PLANE, 0, CENN_NO_PLANE, CENN_NO_PLANE, \
     {CENN_BOUNDARY_FIXED, 0}, CENN_METHOD_EULER, 0.25, CENN_UNTIL_SETTLED, 0, 1e-4, 1, NULL, 1, \
     NULL, NULL, NULL, NULL, 0, NULL, 0, CENN_OUTPUT_CLAMP, NULL, NULL, CENN_NO_PLANE, 1e-3, 1e-6}
// clang-format on

/*
 * Runs `state` forward in place; cenn_system_output then gives the output. The planes of the grid
 * have one size and type, and none may overlap `state`. `u` is ignored without a B, and `outcome`
 * may be NULL. The result does not depend on the variant, the threads, the caches or the frames.
 * The inputs must stay as they are until it returns.
 *
 * It allocates up to three planes, one more for `frozen`, and two more for RK4 if A has more than a
 * centre tap. Each has a ring of ghost cells, K/2 deep, around each of up to 16 strips. It also
 * takes under 200 KiB and 9 rows for each thread, and rounds the total up to 2 MiB if it is larger.
 *
 * With several layers, `state` holds them one above the other. Such a system, or one with a term on
 * x or y beyond A, takes two planes a layer, and these as it needs them: one for a layer's drive,
 * two for RK4 or seven for RK45, one for each step of its longest delay, one for each map, and one
 * for u. Outputs other than the clamp, or a boundary beyond ±1, double the states' planes.
 *
 * Reaching max_time is not an error: see `settled`. CENN_ERROR_NOT_FINITE leaves `state` as it was.
 * After CENN_ERROR_CANCELLED, and CENN_ERROR_DIVERGED for a step that is too large, it is the state
 * at outcome->time.
 */
CENN_API cenn_status cenn_simulate(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, cenn_simulation_outcome *outcome);

/*
 * For your own integrator: the dx/dt of a whole simulation, whose method, step and times play no
 * part. It allocates as cenn_simulate does. NaN is no error, but a delay is CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_system_derivative(const cenn_simulation *simulation, const cenn_plane *u,
                                            const cenn_plane *state, const cenn_plane *dxdt);

/* Likewise each layer's z + Σ terms. With one term on x, this is a correlation of any kind. */
CENN_API cenn_status cenn_system_sum(const cenn_simulation *simulation, const cenn_plane *u,
                                     const cenn_plane *state, const cenn_plane *sum);

/* y = σ(x), for the simulation's output and method. Works in place. */
CENN_API cenn_status cenn_system_output(const cenn_simulation *simulation, const cenn_plane *state,
                                        const cenn_plane *output);

/*
 * How many rows and columns away the input, the first state or the boundary can affect a cell by
 * the end of the run. A tile with so wide a margin gets the bits of the whole grid. A run until
 * settled, or with RK45, depends on all cells, and is CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_simulation_reach(const cenn_simulation *simulation, uint64_t *rows,
                                           uint64_t *cols);

/*
 * The longest stable step for the simulation's method; the discrete methods' is infinite.
 *
 * A wave in cells that are not saturated changes at the rate λ = Â − 1, for A's Fourier symbol Â.
 * Euler damps it with steps up to −2 Re λ / |λ|², and saturated cells with steps up to 2. RK4 takes
 * 2.785 / |λ| if λ is real, and 2.6 / |λ| if not. Where some waves grow, those that turn set no
 * limit, and cenn_step_doubt tells of them.
 *
 * In a system it is an estimate. The rates are then the eigenvalues of the layers' coupling, for
 * the extremes of the functions' slopes and of the maps. Factors are taken to lie within ±1.
 */
CENN_API cenn_status cenn_step_limit(const cenn_simulation *simulation, double *limit);

/*
 * A step that can be trusted: 0.25 if that is at most 0.8 of the limit, and otherwise the largest
 * power of two within half of it. For the discrete methods it is 1. A function of steps makes
 * its centre x chatter, so the step is then halved until the chatter is within 1/128.
 */
CENN_API cenn_status cenn_default_step(const cenn_simulation *simulation, double *step);

/*
 * NULL, or why no fixed step can be vouched for, so that CENN_METHOD_RK45 is the better choice. It
 * is a clause such as "the network can oscillate", and it is only given where RK45 can serve.
 */
CENN_API const char *cenn_step_doubt(const cenn_simulation *simulation);

/*
 * NULL, or what the simulation has that its method cannot serve, such as "a delay". A run of it is
 * CENN_ERROR_ARGUMENT.
 */
CENN_API const char *cenn_method_obstacle(const cenn_simulation *simulation);

#endif
