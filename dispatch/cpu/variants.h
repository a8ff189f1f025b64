/* The list of variants, which feeds dispatch, the tests and the benchmarks. */
#ifndef CENN_DISPATCH_CPU_VARIANTS_H
#define CENN_DISPATCH_CPU_VARIANTS_H

#include "kernels/fixed/table.h"
#include "kernels/table.h"

typedef struct {
    const char *name;
    unsigned needs;            /* CPU features */
    const Kernels *kernels[2]; /* by cenn_type */
    const FixedKernels *fixed;
    const char *fixed_name;
} Variant;

/* Lists the variants that can run on this CPU, slowest first. Returns NULL past the last. */
const Variant *cenn_variant_available(size_t index);

/*
 * Like cenn_variant_available(), but also lists the builds that a faster build of the same name
 * replaces, so that the tests can reach them.
 */
const Variant *cenn_variant_runnable(size_t index);

const Variant *cenn_variant_in_use(void);

/* The table of the variant in use. */
const Kernels *cenn_kernels(cenn_type type);

#endif
