/* A caller's simulation, checked and made complete. */
#ifndef CENN_SOLVERS_DYNAMICS_SETTINGS_H
#define CENN_SOLVERS_DYNAMICS_SETTINGS_H

#include <cenn/dynamics.h>
#include <cenn/kernels.h>
#include <stdbool.h>

#include "solvers/options.h"
#include "solvers/packing/strips.h"

static inline bool is_method(cenn_method method)
{
    return (unsigned)method <= CENN_METHOD_DISCRETE_SIGN;
}

static inline bool is_discrete(cenn_method method)
{
    return method == CENN_METHOD_DISCRETE || method == CENN_METHOD_DISCRETE_SIGN;
}

/* For a simulation that has been adopted. */
static inline bool is_uncoupled(const cenn_simulation *s)
{
    return s->a.rows == 1 && s->a.cols == 1;
}

static inline cenn_activation output_of(const cenn_simulation *s)
{
    const bool sign = s->method == CENN_METHOD_DISCRETE_SIGN;
    return (cenn_activation){sign ? CENN_ACTIVATION_SIGN : CENN_ACTIVATION_PWL, 0};
}

typedef struct {
    cenn_simulation simulation; /* both templates exist, and are no larger than their taps need */
    cenn_plane state;
    const cenn_plane *u; /* NULL if B is all zeros */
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

cenn_status cenn_adopt_simulation(Settings *settings, const cenn_simulation *given,
                                  const cenn_plane *u, const cenn_plane *state);

#endif
