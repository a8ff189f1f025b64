/* Two systems as their author would write them, left to -O3 -march=native. */
#ifndef CENN_BENCH_PEERS_PLAIN_SYSTEMS_H
#define CENN_BENCH_PEERS_PLAIN_SYSTEMS_H

#include <stddef.h>

enum {
    PLAIN_SYSTEM_MAX_SIDE = 4096
};

/*
 * Each grid is (side + 2)², with a ring around it that these fill, and layers follow each other.
 * The steps must be even, so that the state ends in `x`. `other` is the median's input, and
 * Turing's spare state.
 */
typedef void PlainSystem(float *x, float *other, size_t side, float step, int steps);

PlainSystem plain_median, plain_turing;

#endif
