#include "kernels/isa/vec.h"

enum {
    PEAK_CHAINS = REGISTERS * 3 / 4 /* more than latency × FMA units on any core */
};

double KERNEL(fma_peak)(size_t rounds)
{
    /* Volatile, so that the compiler can neither fold the chains nor merge them. */
    volatile real seed = (real)0.5;
    const vec half = vec_splat(seed);
    vec chains[PEAK_CHAINS];
    UNROLL
    for (int c = 0; c < PEAK_CHAINS; c++)
        chains[c] = vec_splat(seed);
    for (size_t round = 0; round < rounds; round++) {
        UNROLL
        for (int c = 0; c < PEAK_CHAINS; c++)
            chains[c] = vec_accumulate(chains[c], half, half);
    }
    volatile vec sink;
    UNROLL
    for (int c = 0; c < PEAK_CHAINS; c++)
        sink = chains[c];
    (void)sink;
    return 2.0 * LANES * PEAK_CHAINS * (double)rounds;
}
