/* What can be timed: every entry of the kernel table, and the other common ways to call them. */
#ifndef CENN_BENCH_KERNELS_CASES_H
#define CENN_BENCH_KERNELS_CASES_H

#include "bench/kernels/operands.h"

typedef struct {
    const char *name;
    Run *run;           /* on Operands */
    Run *batched;       /* the library's own call for their whole batch, if it has one */
    int grids;          /* see Problem */
    int flops_per_tap;  /* a cell counts this many times K² operations ... */
    int flops_per_cell; /* ... or, without a template, this many */
    bool padded, packed;
} Case;

/* NULL past the last. */
const Case *case_at(size_t index);

#endif
