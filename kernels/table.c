#include "kernels/variant.h"

const Kernels KERNEL(kernels) = {
#define X(result, name, parameters) .name = KERNEL(name),
    CENN_KERNELS(X)
#undef X
        .fma_peak = KERNEL(fma_peak),
    .lanes = VECTOR_BYTES / sizeof(real),
};
