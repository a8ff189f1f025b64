/* Calls of the kernels for settled pictures. Each puts its bits or bytes into OUT as numbers. */
#ifndef CENN_TESTS_KERNELS_BITS_H
#define CENN_TESTS_KERNELS_BITS_H

#include "tests/kernels/scenario.h"

void run_to_bits(const Kernels *k, Scenario *s);
void run_from_bits(const Kernels *k, Scenario *s);
void run_bit_rule(const Kernels *k, Scenario *s);
void run_from_levels(const Kernels *k, Scenario *s);
void run_to_levels(const Kernels *k, Scenario *s);
void run_order_statistic(const Kernels *k, Scenario *s);

#endif
