/* The arrays that a benchmark row works on. */
#ifndef CENN_BENCH_KERNELS_OPERANDS_H
#define CENN_BENCH_KERNELS_OPERANDS_H

#include <stdbool.h>

#include "dispatch/cpu/variants.h"

enum {
    MAX_GRIDS = 5,
    MAX_PROBLEM_CELLS = 1 << 26
};

typedef struct {
    const Variant *variant;
    cenn_type type;
    size_t k, rows, cols;
    int grids;   /* how many of those in Operands are used, from the first on */
    bool padded; /* as the trainer lays out its planes, rather than row after row */
    size_t gap;  /* cells between one row and the next */
    bool has_boundary;
    cenn_boundary boundary;
} Problem;

typedef struct Packing Packing;

/* Only `out` and the gradients may be written, as rows of one shape share their grids. */
typedef struct {
    const Kernels *kernels;
    int grids;
    cenn_plane y, out, u, grad, y_next;
    cenn_layer layer;
    cenn_gradients gradients;
    double taps[4][CENN_MAX_K * CENN_MAX_K];
    Packing *packing; /* only for the packed kernels */
    void *own_memory;
} Operands;

/* Fills everything with numbers in [−1, 1]. False if out of memory. */
bool operands_create(Operands *operands, const Problem *problem, bool shared);

void operands_destroy(Operands *operands);

/* The least that any kernel on these grids must do: reads each once, and writes `out`. */
void operands_stream(void *operands, size_t calls);

#endif
