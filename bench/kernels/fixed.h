/* Rows of type i8: the 8-bit layer with both templates (layer_forward) or with one (correlate). */
#ifndef CENN_BENCH_KERNELS_FIXED_H
#define CENN_BENCH_KERNELS_FIXED_H

#include <cenn/fixed.h>

#include "bench/kernels/cases.h"

typedef struct {
    Operands memory; /* f32 grids of as many bytes, whose memory the cells below use */
    cenn_fixed_settings settings;
    cenn_fixed_cells y, u, out;
    int8_t weights[2][CENN_MAX_K * CENN_MAX_K];
} FixedOperands;

/* Returns false if out of memory or threads. Destroy them either way. */
bool fixed_operands_create(FixedOperands *operands, const Problem *problem, cenn_fixed_type type);

void fixed_operands_destroy(FixedOperands *operands);

void run_fixed_layer(void *operands, size_t calls);

bool has_fixed_form(const Case *what);

const char *register_fixed_row(const char *name, const Case *what, Problem problem);

#endif
