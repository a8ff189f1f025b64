#ifndef CENN_SOLVERS_POWER_H
#define CENN_SOLVERS_POWER_H

#include <math.h>

/*
 * Returns base^exponent, where neither is negative. It uses only products and square roots, which
 * round the same on every platform. libm's pow does not.
 */
static inline double portable_power(double base, double exponent)
{
    unsigned whole = (unsigned)exponent;
    double result = 1, fraction = exponent - whole;
    for (double square = base; whole; whole /= 2, square *= square)
        result *= whole % 2 ? square : 1;
    for (double root = base; fraction > 0;) {
        root = sqrt(root);
        fraction *= 2;
        result *= fraction >= 1 ? root : 1;
        fraction -= fraction >= 1;
    }
    return result;
}

#endif
