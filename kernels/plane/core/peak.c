#include "kernels/isa/vec.h"

enum {
    PEAK_CHAINS = REGISTERS * 3 / 4 /* more than latency × FMA units on any core */
};

double KERNEL(fma_peak)(size_t rounds)
{
    /* Volatile, so that the compiler can neither fold the chains nor merge them. */
    volatile real zero = 0, unit = 1;
    const vec one = vec_splat(unit);
    vec chains[PEAK_CHAINS];
    UNROLL
    for (int c = 0; c < PEAK_CHAINS; c++)
        chains[c] = vec_splat(zero);
    for (size_t round = 0; round < rounds; round++) {
        UNROLL
        for (int c = 0; c < PEAK_CHAINS; c++)
            chains[c] = vec_accumulate(chains[c], one, one);
    }
    real counts[PEAK_CHAINS][LANES];
    UNROLL
    for (int c = 0; c < PEAK_CHAINS; c++)
        vec_store(counts[c], chains[c]);
    double total = 0;
    for (int c = 0; c < PEAK_CHAINS; c++)
        total += counts[c][c % LANES];
    return 2 * total * LANES;
}
