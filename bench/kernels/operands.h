/* The arrays that a benchmark row works on. */
#ifndef CENN_BENCH_KERNELS_OPERANDS_H
#define CENN_BENCH_KERNELS_OPERANDS_H

#include <cenn/batch.h>
#include <stdbool.h>

#include "bench/harness/harness.h"
#include "dispatch/cpu/variants.h"

enum {
    MAX_GRIDS = 5,
    MAX_PROBLEM_CELLS = 1 << 26
};

/* What a row's name says. What it leaves out is 0, except that the variant and threads are set. */
typedef struct {
    const Variant *variant;
    bool by_plugin;
    cenn_type type;
    bool is_fixed;        /* i8, in place of that type */
    const char *template; /* in place of K; lasts only while the row is registered */
    size_t k, rows, cols, batch;
    size_t channels; /* of a network, in y and in u alike */
    int threads;
    int grids;   /* how many of those in Operands are used, from the first on */
    bool padded; /* rows start on a multiple of 16 cells, with a gap after each */
    size_t gap;  /* cells between one row and the next */
    bool has_boundary;
    cenn_boundary boundary;
} Problem;

/* Returns NULL, or what is wrong with the K and the size for such a kernel. */
const char *stencil_fault(const Problem *problem, bool has_template);

typedef struct Packing Packing;

/* Only `out` and the gradients may be written, as rows of one shape share their grids. */
typedef struct {
    const Kernels *kernels;
    int grids;
    size_t batch;                       /* at least 1 */
    cenn_plane y, out, u, grad, y_next; /* each the first of a batch, with the others below it */
    cenn_layer layer;
    cenn_gradients gradients;
    double taps[4][CENN_MAX_K * CENN_MAX_K];
    Packing *packing;   /* only for the packed kernels */
    cenn_pool *pool;    /* only for a batch on several threads */
    cenn_status status; /* only from a plugin */
    void *own_memory;
} Operands;

/*
 * Fills everything with numbers in [−1, 1]. If `shared`, the grids may be those of an earlier row.
 * Returns false if out of memory.
 */
bool operands_create(Operands *operands, const Problem *problem, bool shared);

void operands_destroy(Operands *operands);

/* Extends one of the operands' planes downwards, over all the grids of the batch. */
cenn_plane whole_batch(const Operands *operands, cenn_plane first);

typedef struct {
    Calls *run;
    Operands *operands;
} GridByGrid;

/* One call is a GridByGrid's `run` on each grid of the batch, from the last to the first. */
void run_batch(void *batch, size_t calls);

#endif
