/* The list of variants, which feeds dispatch, the tests and the benchmarks. */
#ifndef CENN_DISPATCH_CPU_VARIANTS_H
#define CENN_DISPATCH_CPU_VARIANTS_H

#include "kernels/table.h"

typedef struct {
    const char *name;
    unsigned needs, unless;    /* CPU features */
    const Kernels *kernels[2]; /* by cenn_type */
} Variant;

/* Those that can run here, slowest first; NULL past the last. */
const Variant *cenn_variant_available(size_t index);

/* The table of the variant in use. */
const Kernels *cenn_kernels(cenn_type type);

#endif
