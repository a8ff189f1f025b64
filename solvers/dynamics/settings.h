/* A caller's simulation, checked and made complete. */
#ifndef CENN_SOLVERS_DYNAMICS_SETTINGS_H
#define CENN_SOLVERS_DYNAMICS_SETTINGS_H

#include <cenn/dynamics.h>
#include <cenn/kernels.h>
#include <stdbool.h>

#include "solvers/options.h"

static inline bool is_method(cenn_method method)
{
    return (unsigned)method <= CENN_METHOD_DISCRETE_SIGN;
}

static inline bool is_discrete(cenn_method method)
{
    return method == CENN_METHOD_DISCRETE || method == CENN_METHOD_DISCRETE_SIGN;
}

typedef struct {
    cenn_simulation simulation; /* both templates exist, and have no outer ring of zeros */
    const cenn_plane *u;        /* never NULL */
    bool until_settled;
    double end_time, last_step;
    uint64_t steps;     /* to the end time */
    double speed_limit; /* no sound run moves faster */
    union {
        float f32[CENN_MAX_K * CENN_MAX_K];
        double f64[CENN_MAX_K * CENN_MAX_K];
    } taps[2];
} Settings;

cenn_status cenn_adopt_simulation(Settings *settings, const cenn_simulation *given,
                                  const cenn_plane *u, const cenn_plane *state);

#endif
