/* The arrays that a benchmark row works on. */
#ifndef CENN_BENCH_OPERANDS_H
#define CENN_BENCH_OPERANDS_H

#include <stdbool.h>

#include "dispatch/variants.h"

typedef struct {
    const Variant *variant;
    cenn_type type;
    size_t k, rows, cols;
    bool padded; /* as the trainer lays out its planes, rather than row after row */
} Problem;

typedef struct {
    const Kernels *kernels;
    cenn_layer layer;
    cenn_plane y, u, y_next, grad, out;
    cenn_gradients gradients;
    void *memory;
} Operands;

/* Fills everything with numbers in [−1, 1]. False if out of memory. */
bool operands_create(Operands *operands, const Problem *problem);

void operands_destroy(Operands *operands);

#endif
