/*
 * Calls of the packed kernels. Each packs the scenario's box for the variant's own lanes, and puts
 * its results back into plain planes, where they can be compared between variants.
 */
#ifndef CENN_TESTS_KERNELS_PACKED_H
#define CENN_TESTS_KERNELS_PACKED_H

#include "tests/kernels/scenario.h"

void run_pack(const Kernels *k, Scenario *s);
void run_unpack(const Kernels *k, Scenario *s);
void run_copy_ghosts(const Kernels *k, Scenario *s);
void run_packed_layer(const Kernels *k, Scenario *s);
void run_packed_tap_sums(const Kernels *k, Scenario *s);
void run_packed_linear(const Kernels *k, Scenario *s);
void run_packed_terms(const Kernels *k, Scenario *s);
void run_uncoupled_steps(const Kernels *k, Scenario *s);
void run_euler_forward(const Kernels *k, Scenario *s);
void run_euler_backward(const Kernels *k, Scenario *s);
void run_mark_changes(const Kernels *k, Scenario *s);
void run_top_speed(const Kernels *k, Scenario *s);
void run_top_error(const Kernels *k, Scenario *s);

#endif
