/* Planes of bits, as kernels/bits/layout.h lays them out, and threshold rules on them. */
#ifndef CENN_SOLVERS_SETTLE_BITS_H
#define CENN_SOLVERS_SETTLE_BITS_H

#include "kernels/bits/layout.h"
#include "solvers/settle/network.h"

/* The planes of one call. Each points at the word of its cell (0, 0). */
typedef struct {
    ptrdiff_t rows, cols, pitch;
    ptrdiff_t words; /* the words that a rule covers: all rows, rounded up to a block */
    uint64_t *input, *state, *next;
    uint64_t *open, *pending; /* only for a wave */
    uint32_t *queue;          /* a ring with room for every word */
    size_t queue_size;        /* a power of two */
    void *memory;
} BitPlanes;

/* False if out of memory. Free `memory` afterwards. */
bool cenn_create_bit_planes(BitPlanes *planes, size_t rows, size_t cols);

/* Writes the boundary `reach` cells deep around a plane. A fixed value above 0 is black. */
void cenn_surround_bits(const BitPlanes *planes, uint64_t *bits, Boundaries boundaries,
                        ptrdiff_t reach);

/* Clears every bit that does not belong to a cell. */
void cenn_trim_bits(const BitPlanes *planes, uint64_t *bits);

static inline void swap_bits(uint64_t **a, uint64_t **b)
{
    uint64_t *const first = *a;
    *a = *b;
    *b = first;
}

/* bias + Σ weight · (±1, as a bit of some plane is set or clear) */
typedef struct {
    double bias;
    int count; /* beyond MAX_RULE_TAPS, the terms are counted but not kept */
    struct {
        RuleTap tap;
        double weight;
    } terms[MAX_RULE_TAPS];
} BitSum;

void cenn_add_link(BitSum *sum, const BitPlanes *planes, const uint64_t *bits, Link link);

void cenn_add_links(BitSum *sum, const BitPlanes *planes, const uint64_t *bits, const Links *links,
                    double factor);

/*
 * Compiles the rule "sum > 0". Returns false if some bits bring the sum within `margin` of 0, or if
 * the rule is too long.
 */
bool cenn_compile_rule(BitRule *rule, const BitSum *sum, double margin);

/*
 * Takes the planes' `state` to where it settles. The network must have a centre tap of at least 1
 * and no negative tap, and `input` must have its boundary around it. Returns false if cells of both
 * colours are unstable at the start, or if the sum can come within `margin` of 0.
 */
bool cenn_run_wave(const Kernels *kernels, BitPlanes *planes, const SimpleNetwork *network,
                   double margin);

#endif
