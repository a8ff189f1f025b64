/* SplitMix64: integer arithmetic only, so a seed gives the same numbers everywhere. */
#ifndef CENN_SOLVERS_RANDOM_H
#define CENN_SOLVERS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* Gives an independent stream for each (seed, first, second), whichever thread asks for it. */
static inline Random random_stream(uint64_t seed, uint64_t first, uint64_t second)
{
    Random random = {seed};
    random.state = random_bits(&random) ^ first;
    random.state = random_bits(&random) ^ second;
    return (Random){random_bits(&random)};
}

/* Returns a number in [0, count). Its bias of count / 2⁶⁴ is too small to matter. */
static inline size_t random_below(Random *random, size_t count)
{
    return (size_t)(random_bits(random) % count);
}

/* Returns a number in [−1, 1). */
static inline double random_signed(Random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-52 - 1;
}

static inline void random_shuffle(Random *random, uint32_t *items, size_t count)
{
    for (; count > 1; count--) {
        const size_t other = random_below(random, count);
        const uint32_t item = items[other];
        items[other] = items[count - 1];
        items[count - 1] = item;
    }
}

#endif
