/*
 * A pass moves the same bytes as a kernel and computes nothing, so the fastest pass is a bound on
 * the kernel's speed. Which method is fastest depends on the CPU and on the size.
 */
#ifndef CENN_BENCH_ROOFLINE_PASS_H
#define CENN_BENCH_ROOFLINE_PASS_H

#include "bench/harness/harness.h"

enum {
    MAX_READS = 4
};

/* The arrays of one call. Each has `bytes` bytes, and starts on a cache line. */
typedef struct {
    const char *reads[MAX_READS];
    int read_count;
    char *written; /* may be NULL, or one of the arrays that are read */
    size_t bytes;
} Traffic;

typedef enum {
    PASS_PLAIN,
    PASS_PREFETCHING,
    PASS_STREAMING, /* prefetches what it reads, and stores past the caches */
    PASS_METHODS
} PassMethod;

/*
 * Each method, as work on a Traffic, for vectors of 16, 32 and 64 bytes. A row uses the width of
 * its own variant, because wider instructions would slow the clock of some CPUs for the kernel too.
 */
extern Calls *const passes_16[PASS_METHODS], *const passes_32[PASS_METHODS],
                                                 *const passes_64[PASS_METHODS];

#endif
