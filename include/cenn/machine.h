/* Choosing the kernel variant, and describing the CPU. Everything here is thread-safe. */
#ifndef CENN_MACHINE_H
#define CENN_MACHINE_H

#include <stddef.h>

#include "base.h"

#define CENN_MAX_THREADS 1024

/*
 * Returns the name of a variant that this CPU can run, or NULL if `index` is past the last. They
 * are listed slowest first, out of "scalar", "avx2", "avx512" and "neon".
 */
CENN_API const char *cenn_isa_available(size_t index);

/*
 * Returns the name of the variant in use. Initially that is the variant named by the environment
 * variable CENN_ISA if this CPU can run it, and otherwise the fastest.
 */
CENN_API const char *cenn_isa(void);

/*
 * Chooses the variant for the whole process, by name in any letter case; NULL chooses the fastest.
 * Running calls finish on the old variant. After CENN_ERROR_ISA the choice is unchanged.
 */
CENN_API cenn_status cenn_isa_select(const char *name);

/*
 * Returns the count that `threads = 0` stands for: the CPUs in the calling thread's affinity mask,
 * capped by the container's CPU quota. A solver's threads end before it returns, so fork() is safe.
 */
CENN_API int cenn_default_threads(void);

typedef struct cenn_topology {
    size_t size;
    char cpu[128];         /* the model's name; empty if unknown */
    size_t cores;          /* physical cores */
    size_t cache_bytes[3]; /* the size of one L1 data, L2 and L3 cache; 0 if absent or unknown */
    size_t kind_cores[4];  /* cores of each kind, the fastest first; zeros after the last */
} cenn_topology;

// clang-format off
#define CENN_TOPOLOGY_INIT {sizeof(cenn_topology), "", 0, {0}, {0}}
// clang-format on

/*
 * Fills `topology` from hwloc, which takes milliseconds the first time. An error leaves it as is.
 */
CENN_API cenn_status cenn_get_topology(cenn_topology *topology);

#endif
