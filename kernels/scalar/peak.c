#include "kernels/variant.h"

enum {
    CHAINS = 12
};

double KERNEL(fma_peak)(size_t rounds)
{
    /* Volatile, so that the compiler can neither fold the chains nor merge them. */
    volatile real opaque = (real)0.5;
    const real half = opaque;
    real chains[CHAINS];
    for (int c = 0; c < CHAINS; c++)
        chains[c] = opaque;
    for (size_t round = 0; round < rounds; round++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            chains[c] = multiply_add(chains[c], half, half);
    }
    for (int c = 0; c < CHAINS; c++)
        opaque = chains[c];
    return 2.0 * CHAINS * (double)rounds;
}
