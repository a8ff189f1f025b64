/* Google Benchmark, for C. */
#ifndef CENN_BENCH_HARNESS_H
#define CENN_BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct HarnessState HarnessState;

/* It loops itself, so that the wrapper is not timed. */
typedef void Run(void *context, size_t calls);

typedef struct {
    Run *run;
    void *context;
} Work;

/* `body` gets a copy of the `size` bytes at `context`. */
void harness_register(const char *name, void (*body)(HarnessState *state, const void *context),
                      const void *context, size_t size);

/*
 * Times the first work for the row, once a body. Its bursts alternate with those of the others, so
 * that ratios hold even while the clock drifts. `seconds` gets each work's time for one call, from
 * the burst that only a tenth beat: disturbances add time, and never take any away. The first is
 * also the counter "s/call".
 */
void harness_time(HarnessState *state, size_t count, const Work works[], double seconds[]);

/* Adds to the head of the report. */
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
