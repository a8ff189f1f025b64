/* No rival is timed until its results have matched cenn's. */
#ifndef CENN_BENCH_HARNESS_CHECK_H
#define CENN_BENCH_HARNESS_CHECK_H

#include <cenn/plane.h>

#include "bench/harness/harness.h"

/* The largest difference, as a fraction of the largest wanted value. Infinite if a cell is NaN. */
double largest_error(const cenn_plane *wanted, const cenn_plane *got);

/*
 * Fails the row unless the error could come from adding `terms` numbers of that type in another
 * order. Returns whether it could.
 */
bool check_error(HarnessState *state, double error, cenn_type type, size_t terms);

/* Fills a result with NaN, so that a cell that is never written shows. */
void poison(const cenn_plane *plane);

#endif
