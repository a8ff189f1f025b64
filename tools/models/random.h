/*
 * SplitMix64. Stored fingerprints, held-out rows and the synthetic digits depend on these very
 * numbers, so the tools have their own generator, which must never change.
 */
#ifndef CENN_TOOLS_MODELS_RANDOM_H
#define CENN_TOOLS_MODELS_RANDOM_H

#include <stdint.h>

static inline uint64_t draw_bits(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* Hashes three numbers into a state for draw_bits. */
static inline uint64_t mixed_seed(uint64_t seed, uint64_t first, uint64_t second)
{
    first ^= draw_bits(&seed);
    second ^= draw_bits(&first);
    return draw_bits(&second);
}

#endif
