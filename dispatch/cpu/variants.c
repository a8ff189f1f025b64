#include "dispatch/cpu/variants.h"

#include <cenn/fixed.h>
#include <cenn/machine.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "dispatch/cpu/cpu.h"
#include "dispatch/runtime/thread.h"

/*
 * Each row is X(variant's name, build of the float kernels, build of the 8-bit layer, that build's
 * name, CPU features needed), with the slowest first. Of the rows with one name, users get the last
 * that can run. Among the scalar builds, only scalar_avx2 calls SLEEF's fused functions, since
 * those need AVX2.
 */
// clang-format off
#if defined(__x86_64__)
#define AVX2 (CPU_FMA | CPU_AVX2)
#define AVX512 (AVX2 | CPU_AVX512)
#define VARIANTS(X) \
    X("scalar", scalar,     scalar,      "scalar",      0) \
    X("scalar", scalar_fma, scalar,      "scalar",      CPU_FMA) \
    X("scalar", scalar_avx2, scalar,     "scalar",      AVX2) \
    X("avx2",   avx2,       avx2,        "avx2",        AVX2) \
    X("avx2",   avx2,       avx2_vnni,   "avx2-vnni",   AVX2 | CPU_AVX_VNNI) \
    X("avx512", avx512,     avx2,        "avx2",        AVX512) \
    X("avx512", avx512,     avx512,      "avx512",      AVX512 | CPU_AVX512_BW) \
    X("avx512", avx512,     avx512_vnni, "avx512-vnni", AVX512 | CPU_AVX512_BW | CPU_AVX512_VNNI)
#elif defined(__aarch64__)
#define VARIANTS(X) \
    X("scalar", scalar, scalar,    "scalar",    0) \
    X("neon",   neon,   neon,      "neon",      CPU_NEON) \
    X("neon",   neon,   neon_sdot, "neon-sdot", CPU_NEON | CPU_SDOT)
#else
#define VARIANTS(X) X("scalar", scalar, scalar, "scalar", 0)
#endif
// clang-format on

#define DECLARE(name, build, fixed, fixed_name, needs)                       \
    extern const Kernels cenn_kernels_f32_##build, cenn_kernels_f64_##build; \
    extern const FixedKernels FIXED_KERNELS(fixed);
VARIANTS(DECLARE)

#define DEFINE(name, build, fixed, fixed_name, needs)        \
    {name,                                                   \
     needs,                                                  \
     {&cenn_kernels_f32_##build, &cenn_kernels_f64_##build}, \
     &FIXED_KERNELS(fixed),                                  \
     fixed_name},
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

static bool can_run(const Variant *variant, unsigned features)
{
    return (features & variant->needs) == variant->needs;
}

static void detect(void)
{
    const char *dot_product = getenv("CENN_DOT_PRODUCT");
    const unsigned unwanted = dot_product && strcmp(dot_product, "0") == 0 ? CPU_DOT_PRODUCTS : 0;
    const unsigned features = cenn_cpu_features() & ~unwanted;
    for (const Variant *variant = variants; variant < variants + VARIANT_COUNT; variant++) {
        if (!can_run(variant, features))
            continue;
        if (available_count && strcmp(available[available_count - 1]->name, variant->name) == 0)
            available_count--;
        available[available_count++] = variant;
    }
    const Variant *requested = find_available(getenv("CENN_ISA"));
    active = requested ? requested : find_available(NULL);
}

const Variant *cenn_variant_in_use(void)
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

const Variant *cenn_variant_runnable(size_t index)
{
    const unsigned features = cenn_cpu_features();
    for (const Variant *variant = variants; variant < variants + VARIANT_COUNT; variant++)
        if (can_run(variant, features) && index-- == 0)
            return variant;
    return NULL;
}

const Kernels *cenn_kernels(cenn_type type)
{
    return cenn_variant_in_use()->kernels[type];
}

const char *cenn_isa_available(size_t index)
{
    const Variant *variant = cenn_variant_available(index);
    return variant ? variant->name : NULL;
}

const char *cenn_isa(void)
{
    return cenn_variant_in_use()->name;
}

const char *cenn_fixed_isa(void)
{
    return cenn_variant_in_use()->fixed_name;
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
