/* Google Benchmark, for C. */
#ifndef CENN_BENCH_HARNESS_H
#define CENN_BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct HarnessState HarnessState;

/* Calls what is timed so many times. The loop is inside, so that the wrapper is not timed. */
typedef void Calls(void *context, size_t calls);

typedef struct {
    Calls *run;
    void *context;
} Work;

/* Adds a row. When its turn comes, `body` gets a copy of the `size` bytes at `context`. */
void harness_register(const char *name, void (*body)(HarnessState *state, const void *context),
                      const void *context, size_t size);

/*
 * Times the works in short bursts that take turns, so that their ratios hold even while the clock
 * drifts. A body calls this once. `seconds` gets each work's time for one call, as the 10th
 * percentile of its bursts, because a disturbance only ever adds time. The first work is the row's
 * own, and its time is also the counter "s/call".
 */
void harness_time(HarnessState *state, size_t count, const Work works[], double seconds[]);

/* Adds a key to the context at the head of the JSON report. */
void harness_context(const char *key, const char *value);

void harness_counter(HarnessState *state, const char *name, double value);
void harness_label(HarnessState *state, const char *text);
void harness_fail(HarnessState *state, const char *reason);

/* Takes Google Benchmark's flags, and returns the exit status. */
int harness_main(int argc, char **argv, void (*print_help)(void));

#ifdef __cplusplus
}
#endif

#endif
