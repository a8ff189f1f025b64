#include "dispatch/cpu/variants.h"

#include <cenn/machine.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#include "dispatch/cpu/cpu.h"
#include "dispatch/runtime/thread.h"

/* X(name, the build's name for it, features it needs, features that retire it), slowest first. */
#if defined(__x86_64__)
#define VARIANTS(X)                        \
    X("scalar", scalar, 0, CPU_FMA)        \
    X("scalar", scalar_fma, CPU_FMA, 0)    \
    X("avx2", avx2, CPU_FMA | CPU_AVX2, 0) \
    X("avx512", avx512, CPU_FMA | CPU_AVX2 | CPU_AVX512, 0)
#elif defined(__aarch64__)
#define VARIANTS(X)           \
    X("scalar", scalar, 0, 0) \
    X("neon", neon, CPU_NEON, 0)
#else
#define VARIANTS(X) X("scalar", scalar, 0, 0)
#endif

#define DECLARE(name, build, needs, unless) \
    extern const Kernels cenn_kernels_f32_##build, cenn_kernels_f64_##build;
VARIANTS(DECLARE)

#define DEFINE(name, build, needs, unless) \
    {name, needs, unless, {&cenn_kernels_f32_##build, &cenn_kernels_f64_##build}},
static const Variant variants[] = {VARIANTS(DEFINE)};

enum {
    VARIANT_COUNT = sizeof variants / sizeof *variants
};

static Once detection = ONCE_INIT;
static const Variant *available[VARIANT_COUNT];
static size_t available_count;
static const Variant *_Atomic active;

static const Variant *find_available(const char *name)
{
    if (!name)
        return available[available_count - 1];
    for (size_t v = 0; v < available_count; v++)
        if (strcasecmp(available[v]->name, name) == 0)
            return available[v];
    return NULL;
}

static void detect(void)
{
    const unsigned features = cenn_cpu_features();
    for (const Variant *variant = variants; variant < variants + VARIANT_COUNT; variant++)
        if ((features & variant->needs) == variant->needs && !(features & variant->unless))
            available[available_count++] = variant;
    const Variant *requested = find_available(getenv("CENN_ISA"));
    active = requested ? requested : find_available(NULL);
}

static const Variant *active_variant(void)
{
    if (!active)
        cenn_once(&detection, detect);
    return active;
}

const Variant *cenn_variant_available(size_t index)
{
    cenn_once(&detection, detect);
    return index < available_count ? available[index] : NULL;
}

const Kernels *cenn_kernels(cenn_type type)
{
    return active_variant()->kernels[type];
}

const char *cenn_isa_available(size_t index)
{
    const Variant *variant = cenn_variant_available(index);
    return variant ? variant->name : NULL;
}

const char *cenn_isa(void)
{
    return active_variant()->name;
}

cenn_status cenn_isa_select(const char *name)
{
    cenn_once(&detection, detect);
    const Variant *variant = find_available(name);
    if (!variant)
        return CENN_ERROR_ISA;
    active = variant;
    return CENN_OK;
}
