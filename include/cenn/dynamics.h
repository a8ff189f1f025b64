/*
 * Simulating the continuous-time network of Chua and Yang, with state x and input u:
 *
 *     dx/dt = −x + A ⋆ σ(x) + drive,    drive = B ⋆ u + z,    σ(x) = clamp(x, −1, 1)
 *
 * A fixed boundary value is used, without clamping, for both σ(x) and u outside the grid. The rules
 * of <cenn/kernels.h> hold, except that a zero tap of A is skipped, and so does not spread a NaN.
 */
#ifndef CENN_DYNAMICS_H
#define CENN_DYNAMICS_H

#include <stdint.h>

#include "base.h"
#include "plane.h"
#include "terms.h"

/*
 * Computes drive = b ⋆ u + bias, which your own integrator needs once. It does not work in place.
 */
CENN_API cenn_status cenn_drive(const cenn_plane *b, double bias, cenn_boundary boundary,
                                const cenn_plane *u, const cenn_plane *drive);

/* Computes dx/dt, as the right-hand side for your own integrator. It does not work in place. */
CENN_API cenn_status cenn_derivative(const cenn_plane *a, cenn_boundary boundary,
                                     const cenn_plane *x, const cenn_plane *drive,
                                     const cenn_plane *dxdt);

typedef enum cenn_method {
    CENN_METHOD_EULER,
    CENN_METHOD_RK4,
    /* x ← A ⋆ σ(x) + drive. A step is one unit of time, and dx/dt means the change in a step. */
    CENN_METHOD_DISCRETE,
    CENN_METHOD_DISCRETE_SIGN, /* the same with σ = sign: the classic discrete-time CNN */
    /* The Dormand–Prince method, which adapts each step to `rtol` and `atol`. */
    CENN_METHOD_RK45
} cenn_method;

#define CENN_UNTIL_SETTLED (-1.0)

/* A run checks whether it has settled before its first step, and then every so many steps. */
#define CENN_SETTLE_STEPS 32

typedef struct cenn_simulation_outcome {
    double time;
    uint64_t steps;
    uint64_t updates; /* steps × cells, less those skipped because they could not change */
    /*
     * Set if every cell's |dx/dt| is below the tolerance, or too small to change x in a step. The
     * rate must also decay fast enough that no cell has more than about 80 tolerances left to move.
     */
    int settled;
} cenn_simulation_outcome;

/*
 * This callback is given the state during a run, on the calling thread. It must not keep or change
 * the plane, which may be an internal copy. Returning anything but 0 cancels the run.
 */
typedef int cenn_frame(void *user, const cenn_plane *state, double time);

/* The network to simulate, and how to run it. To leave a plane out, set its data to NULL. */
typedef struct cenn_simulation {
    size_t size;
    cenn_plane a, b; /* the templates are square, and their sizes may differ */
    double bias;
    cenn_plane bias_map; /* added to the bias, cell by cell */
    cenn_plane frozen;   /* a cell keeps its initial state where this is not 0 */
    cenn_boundary boundary;
    cenn_method method;
    /* The last step is shortened to end on time. For RK45 this is only the first try. */
    double step;
    double time; /* the end time, or CENN_UNTIL_SETTLED */
    /* Ends a run that does not settle. 0 means 1000 + 2 × cells, as a wave may visit every cell. */
    double max_time;
    double tolerance; /* the limit on |dx/dt| in a settled state */
    int threads;      /* 0 means cenn_default_threads() */
    /* If not NULL, this is called at the start, after every `frame_steps` steps, and at the end. */
    cenn_frame *frame;
    uint64_t frame_steps;
    cenn_progress *progress; /* the fraction is of `time`, or of `max_time` */
    void *user;
    /*
     * If this is not NULL, a run until settled sets it to 1 when the state starts to look periodic,
     * which `progress` can read. If that happens at time t and max_time is 0, the run ends when the
     * state still looks periodic at 10·t.
     */
    int *periodic;
    /* The rest is optional; see <cenn/terms.h>. A, B and the biases above belong to layer 0. */
    const cenn_term *terms;
    size_t term_count;
    const cenn_cell *layers; /* NULL means one layer with τ = 1 */
    size_t layer_count;
    cenn_output output;
    const cenn_boundary *sides;   /* if not NULL, replaces `boundary` west, east and at corners */
    const cenn_product *products; /* NULL, or one for each term */
    /* Positive factors on each cell's τ: one grid for all layers, or a grid for each layer. */
    cenn_plane tau_map;
    double rtol, atol; /* RK45 keeps each cell's error in a step within atol + rtol · |x| */
} cenn_simulation;

// clang-format off
#define CENN_SIMULATION_INIT \
    {sizeof(cenn_simulation), CENN_NO_PLANE, CENN_NO_PLANE, 0, CENN_NO_PLANE, CENN_NO_PLANE, \
     {CENN_BOUNDARY_FIXED, 0}, CENN_METHOD_EULER, 0.25, CENN_UNTIL_SETTLED, 0, 1e-4, 1, NULL, 1, \
     NULL, NULL, NULL, NULL, 0, NULL, 0, CENN_OUTPUT_CLAMP, NULL, NULL, CENN_NO_PLANE, 1e-3, 1e-6}
// clang-format on

/*
 * Integrates `state` in place. Call cenn_system_output afterwards to get the output. All grids must
 * have the same size and type, must not overlap `state`, and must not change during the call. With
 * several layers, `state` holds their grids one above the other. `u` is ignored if no template
 * reads it, and `outcome` may be NULL. The result does not depend on the variant, the threads, the
 * cache sizes or the frames.
 *
 * Reaching max_time is not an error, so check outcome->settled. CENN_ERROR_NOT_FINITE leaves
 * `state` unchanged. After CENN_ERROR_CANCELLED, or CENN_ERROR_DIVERGED (the step was too large),
 * `state` is the state at outcome->time.
 *
 * One linear layer allocates up to three planes, one more for `frozen`, and two more for RK4 if A
 * has more than a centre tap. Each plane is cut into up to 16 strips with a border K/2 cells deep.
 * Each thread needs under 200 KiB plus 9 rows. A total above 2 MiB is rounded to huge pages.
 *
 * Several layers, or any term on x or y other than A, take two planes a layer. Where needed, they
 * add one plane for a layer's drive, two for RK4 or seven for RK45, one for each step of the
 * layer's longest delay, one for each map, and one for u. An output other than the clamp, or a
 * boundary beyond ±1, doubles the planes that hold states.
 */
CENN_API cenn_status cenn_simulate(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, cenn_simulation_outcome *outcome);

/*
 * Computes dx/dt of a whole simulation, for your own integrator. The method, step and times are
 * ignored. It allocates as cenn_simulate does. NaN is accepted, but a delay is CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_system_derivative(const cenn_simulation *simulation, const cenn_plane *u,
                                            const cenn_plane *state, const cenn_plane *dxdt);

/*
 * Like cenn_system_derivative, but computes each layer's z + Σ terms. With a single term on x, that
 * is a correlation with any weights, maps and boundaries.
 */
CENN_API cenn_status cenn_system_sum(const cenn_simulation *simulation, const cenn_plane *u,
                                     const cenn_plane *state, const cenn_plane *sum);

/* Computes y = σ(x), with the σ of the simulation's output and method. It works in place. */
CENN_API cenn_status cenn_system_output(const cenn_simulation *simulation, const cenn_plane *state,
                                        const cenn_plane *output);

/*
 * Computes from how many rows and columns away the input, the initial state or the boundary can
 * affect a cell by the end of the run. A tile with a margin that wide gives exactly the result of
 * the whole grid. A run until settled or with RK45 depends on all cells: CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_simulation_reach(const cenn_simulation *simulation, uint64_t *rows,
                                           uint64_t *cols);

/*
 * Computes the longest stable step for the simulation's method. It is infinite for discrete
 * methods.
 *
 * Among unsaturated cells, a Fourier mode evolves at the rate λ = Â − 1, where Â is the Fourier
 * transform of A. Euler damps a decaying mode with steps up to −2 Re λ / |λ|², and saturated cells
 * with steps up to 2. RK4 allows 2.785 / |λ| if λ is real, and 2.6 / |λ| otherwise. If some modes
 * grow, the oscillating modes set no limit, and cenn_step_doubt reports them instead.
 *
 * With layers or terms the limit is an estimate. The rates are then the eigenvalues of the coupling
 * between layers, at the extremes of the functions' slopes and of the maps. The factors of a
 * product are assumed to lie within ±1.
 */
CENN_API cenn_status cenn_step_limit(const cenn_simulation *simulation, double *limit);

/*
 * Chooses a safe step: 0.25 if that is at most 0.8 of the stable limit, and otherwise the largest
 * power of two within half of the limit. For the discrete methods it is 1. A step function of the
 * cell's own x makes x jitter around the jump, so the step is halved until that is within 1/128.
 */
CENN_API cenn_status cenn_default_step(const cenn_simulation *simulation, double *step);

/*
 * Returns why no fixed step is known to be safe, so that CENN_METHOD_RK45 is the better choice, as
 * a clause such as "the network can oscillate". Returns NULL if there is no such doubt, or if RK45
 * cannot run this simulation.
 */
CENN_API const char *cenn_step_doubt(const cenn_simulation *simulation);

/*
 * Returns the feature of the simulation that its method does not support, such as "a delay", or
 * NULL if there is none. Running a simulation with such a feature is CENN_ERROR_ARGUMENT.
 */
CENN_API const char *cenn_method_obstacle(const cenn_simulation *simulation);

#endif
