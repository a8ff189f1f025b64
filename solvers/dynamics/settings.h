/* A caller's simulation, checked and made complete. */
#ifndef CENN_SOLVERS_DYNAMICS_SETTINGS_H
#define CENN_SOLVERS_DYNAMICS_SETTINGS_H

#include <cenn/dynamics.h>
#include <cenn/kernels.h>
#include <stdbool.h>

#include "solvers/dynamics/terms.h"
#include "solvers/options.h"
#include "solvers/packing/ghosts.h"

#define MAX_STEPS 0x1p53

static inline bool is_method(cenn_method method)
{
    return (unsigned)method <= CENN_METHOD_RK45;
}

static inline bool is_discrete(cenn_method method)
{
    return method == CENN_METHOD_DISCRETE || method == CENN_METHOD_DISCRETE_SIGN;
}

/* Converts the simulation's output to an activation, which is the only form used from here on. */
static inline cenn_activation output_of(const cenn_simulation *s)
{
    const cenn_output output =
        s->method == CENN_METHOD_DISCRETE_SIGN ? CENN_OUTPUT_SIGN : s->output;
    switch (output) {
    case CENN_OUTPUT_SIGN:
        return (cenn_activation){CENN_ACTIVATION_SIGN, 0};
    case CENN_OUTPUT_TANH:
        return (cenn_activation){CENN_ACTIVATION_TANH, 0};
    case CENN_OUTPUT_CLAMP:
    case CENN_OUTPUT_FULL_RANGE:
        break;
    }
    return (cenn_activation){CENN_ACTIVATION_PWL, 0};
}

static inline Boundaries boundaries_in(const cenn_simulation *s)
{
    return (Boundaries){s->boundary, s->sides ? *s->sides : s->boundary};
}

static inline double fixed_magnitude(cenn_boundary boundary)
{
    return boundary.kind == CENN_BOUNDARY_FIXED ? fabs(boundary.value) : 0;
}

static inline double epsilon_of(cenn_type type)
{
    return type == CENN_F32 ? FLT_EPSILON : DBL_EPSILON;
}

/* These give a gapless plane of the same size and type as `like`, and the memory that it takes. */
static inline cenn_plane dense_like(const cenn_plane *like, void *data)
{
    return (cenn_plane){data, like->type, like->rows, like->cols, (ptrdiff_t)like->cols};
}

static inline size_t dense_bytes(const cenn_plane *like)
{
    return like->rows * like->cols * cell_bytes(like->type);
}

/* The fixed steps that cover a stretch of time. The last may be shorter. */
typedef struct {
    uint64_t steps;
    double time, last_step;
} Schedule;

typedef struct {
    cenn_simulation simulation; /* A and B both exist, and are trimmed to their nonzero taps */
    System system;              /* every term except B; a linear network also leaves out A */
    bool linear;                /* one layer of the classic cell model, in which only A moves */
    double feedback, control;   /* Σ |A| and Σ |B| */
    Boundaries boundaries;
    double outside;           /* the largest magnitude of a fixed boundary's value */
    cenn_plane layers, state; /* all layers' states, and the first layer's */
    cenn_plane u;             /* it has no data if no term reads it */
    bool keeps_outputs; /* outputs have planes; otherwise kernels clamp states as they load them */
    bool in_place;      /* no cell reads a neighbour's state, so one slot is enough */
    bool repeats;       /* a cell needs only its own last state, so a kernel takes many steps */
    int stages;         /* the evaluations that a step asks a kernel for */
    uint64_t round_steps; /* the most steps in a round; it divides CENN_SETTLE_STEPS */
    Reach round_reach;    /* how far a change can travel in one round */
    double speed_limit;   /* a run that moves faster than this has diverged */
    double step_limit;    /* the longest stable step, for RK45 */
    void *own_maps;       /* see cenn_copy_maps */
    union {
        float f32[CENN_MAX_K * CENN_MAX_K];
        double f64[CENN_MAX_K * CENN_MAX_K];
    } taps[2];
} Settings;

/*
 * For a run, `out` is `state`. Any other plane asks for a single evaluation, which accepts NaN but
 * no delay. Release the settings afterwards, even if this fails.
 */
cenn_status cenn_adopt_simulation(Settings *settings, const cenn_simulation *given,
                                  const cenn_plane *u, const cenn_plane *state,
                                  const cenn_plane *out);

/* Checks A, B, the bias map, the mask and the boundaries against the grid that `checks` has. */
void cenn_check_first_layer(Checks *checks, const cenn_simulation *simulation);

/* Sets the speed limit, from the state and the input as they are now. */
cenn_status cenn_bound_speed(Settings *settings, const cenn_plane *u);

/* After this, the settings need none of the caller's memory but the state and the input. */
bool cenn_copy_maps(Settings *settings);

void cenn_release_settings(Settings *settings);

/* Returns `time`, or the run's time limit if that is CENN_UNTIL_SETTLED. */
double cenn_time_allowed(const cenn_simulation *simulation, double time, const cenn_plane *grid);

Schedule cenn_plan_steps(const cenn_simulation *simulation, double time);

#endif
