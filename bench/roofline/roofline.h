/* Timing a row beside its two limits: the core's arithmetic, and the bandwidth of its arrays. */
#ifndef CENN_BENCH_ROOFLINE_ROOFLINE_H
#define CENN_BENCH_ROOFLINE_ROOFLINE_H

#include "bench/kernels/operands.h"
#include "bench/roofline/pass.h"

/* In seconds. */
typedef struct {
    double own, other; /* one call of each work */
    double operation;  /* one operation at the peak, on all of the problem's threads together */
    double pass;       /* the fastest pass, or 0 if there was no traffic */
    PassMethod method; /* of that pass */
} Timing;

/*
 * Times `own` for the row, in turns with the peak, with `other` unless its `run` is NULL, and with
 * the passes over `traffic` unless that is NULL. With traffic it sets the counter "%stream".
 */
Timing time_beside_limits(HarnessState *state, const Problem *problem, Work own, Work other,
                          const Traffic *traffic);

/* Sets the counters "GFLOP/s" and "%peak", for a call of so many operations. */
void count_flops(HarnessState *state, const Problem *problem, Timing timing, double flops);

/* Adds a row that measures the peak and the clock. Returns NULL, or what is wrong with it. */
const char *register_peak(const char *name, Problem problem);

#endif
