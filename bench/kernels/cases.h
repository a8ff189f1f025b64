/* What can be timed: every entry of the kernel table, and the other common ways to call them. */
#ifndef CENN_BENCH_KERNELS_CASES_H
#define CENN_BENCH_KERNELS_CASES_H

#include "bench/kernels/operands.h"

/* The grids of Operands, as members of a set. */
enum {
    GRID_Y = 1,
    GRID_OUT = 2,
    GRID_U = 4,
    GRID_GRAD = 8,
    GRID_Y_NEXT = 16
};

typedef struct {
    const char *name;
    Calls *run;         /* its context is the Operands */
    Calls *batched;     /* the library's own call for their whole batch, if it has one */
    unsigned reads;     /* the grids that a call reads whole */
    bool writes;        /* whether it writes the whole of `out` */
    int flops_per_tap;  /* a cell counts this many times K² operations ... */
    int flops_per_cell; /* ... or, without a template, this many */
    bool padded, packed;
} Case;

/* A kernel that touches only a small part of its grids has no roofline. */
static inline bool has_roofline(const Case *what)
{
    return what->reads || what->writes;
}

/* How many of the grids of Operands must be there, from the first on. */
static inline int grids_used(const Case *what)
{
    return what->reads >= GRID_GRAD ? MAX_GRIDS : what->reads >= GRID_U ? 3 : 2;
}

/* Returns NULL past the last. */
const Case *case_at(size_t index);

#endif
