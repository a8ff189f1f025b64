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
    return (unsigned)method <= CENN_METHOD_DISCRETE_SIGN;
}

static inline bool is_discrete(cenn_method method)
{
    return method == CENN_METHOD_DISCRETE || method == CENN_METHOD_DISCRETE_SIGN;
}

static inline cenn_activation output_of(const cenn_simulation *s)
{
    if (s->method == CENN_METHOD_DISCRETE_SIGN || s->output == CENN_OUTPUT_SIGN)
        return (cenn_activation){CENN_ACTIVATION_SIGN, 0};
    return (cenn_activation){
        s->output == CENN_OUTPUT_TANH ? CENN_ACTIVATION_TANH : CENN_ACTIVATION_PWL, 0};
}

static inline double fixed_magnitude(cenn_boundary boundary)
{
    return boundary.kind == CENN_BOUNDARY_FIXED ? fabs(boundary.value) : 0;
}

static inline int stages_of(const cenn_simulation *s)
{
    return s->method == CENN_METHOD_RK4 ? RK4_STAGES : 1;
}

typedef struct {
    cenn_simulation simulation; /* both templates exist, and are no larger than their taps need */
    System system;              /* all terms but B, and but A if the network is linear */
    bool linear;                /* one layer of the classic cell, in which only A moves */
    bool has_control;           /* B is not all zeros */
    Boundaries boundaries;
    double outside;           /* the largest magnitude of a fixed one */
    cenn_plane layers, state; /* all of the caller's states, and the first one */
    const cenn_plane *u;      /* NULL if no term has use for it */
    bool until_settled;
    double end_time, last_step;
    uint64_t steps;       /* to the end time */
    uint64_t round_steps; /* at most; it divides CENN_SETTLE_STEPS */
    Reach round_reach;    /* how far a change can travel in so many */
    double speed_limit;   /* no sound run moves faster */
    union {
        float f32[CENN_MAX_K * CENN_MAX_K];
        double f64[CENN_MAX_K * CENN_MAX_K];
    } taps[2];
} Settings;

static inline bool is_uncoupled(const Settings *settings)
{
    return settings->linear && settings->simulation.a.rows == 1 && settings->simulation.a.cols == 1;
}

/*
 * `out` is the state for a run. Any other plane asks for one evaluation, which takes NaN but no
 * delay. Whatever it returns, the settings must be released.
 */
cenn_status cenn_adopt_simulation(Settings *settings, const cenn_simulation *given,
                                  const cenn_plane *u, const cenn_plane *state,
                                  const cenn_plane *out);

/* The part of that which finds the end time and the steps to it, for a simulation that is sound. */
void cenn_count_steps(Settings *settings, const cenn_plane *state);

void cenn_release_settings(Settings *settings);

#endif
