/* Google Benchmark, for C. */
#ifndef CENN_BENCH_HARNESS_H
#define CENN_BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct HarnessState HarnessState;

typedef struct {
    void (*run)(void *context, size_t calls); /* loops itself, so the wrapper is not timed */
    void *context;
} Work;

/* Seconds a call, over many short bursts. */
typedef struct {
    double median, best;
} Timing;

/* `body` gets a copy of the `size` bytes at `context`. */
void harness_register(const char *name, void (*body)(HarnessState *state, const void *context),
                      const void *context, size_t size);

/*
 * Times `work` for the row, once a body. Bursts of it alternate with bursts of `reference`, so that
 * their ratio holds even while the clock drifts.
 */
void harness_time(HarnessState *state, Work work, Work reference, Timing *work_timing,
                  Timing *reference_timing);

void harness_counter(HarnessState *state, const char *name, double value);
void harness_fail(HarnessState *state, const char *reason);

/* Takes Google Benchmark's flags, and returns the exit status. */
int harness_main(int argc, char **argv, void (*print_help)(void));

#ifdef __cplusplus
}
#endif

#endif
