#ifndef CENN_TESTS_KERNELS_CHANNELS_H
#define CENN_TESTS_KERNELS_CHANNELS_H

#include "kernels/table.h"

/* Fails unless a packed layer and its tap sums have the same bits with either table. */
void compare_with_channels(const Kernels *kernels, const Kernels *reference, cenn_type type,
                           uint64_t seed);

#endif
