#include "kernels/variant.h"

enum {
    CHAINS = 12
};

double KERNEL(fma_peak)(size_t rounds)
{
    /* Volatile, so that the compiler can neither fold the chains nor merge them. */
    volatile real zero = 0, unit = 1;
    const real one = unit;
    real chains[CHAINS];
    for (int c = 0; c < CHAINS; c++)
        chains[c] = zero;
    for (size_t round = 0; round < rounds; round++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            chains[c] = multiply_add(chains[c], one, one);
    }
    double total = 0;
    for (int c = 0; c < CHAINS; c++)
        total += chains[c];
    return 2 * total;
}
