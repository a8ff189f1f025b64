/* Detection, choosing a variant, and topology. */
#include <cenn/cenn.h>
#include <stdio.h>
#include <string.h>

#include "dispatch/cpu/cpu.h"
#include "tests/support/test.h"

TEST(x86_features_need_both_the_cpu_and_the_system)
{
    enum {
        FMA = 1 << 12,
        OSXSAVE = 1 << 27,
        AVX = 1 << 28,
        AVX2 = 1 << 5,
        F = 1 << 16,
        DQ = 1 << 17,
        ALL = FMA | OSXSAVE | AVX
    };
    static const struct {
        X86Registers registers;
        unsigned features;
    } cpus[] = {
        {{0, 0, 0, 0, 0}, 0},                                                /* Nehalem */
        {{OSXSAVE | AVX, 0, 0x07, 0, 0}, 0},                                 /* Sandy Bridge */
        {{ALL, 0, 0x07, 0, 0}, CPU_FMA},                                     /* Piledriver */
        {{ALL, AVX2, 0x07, 0, 0}, CPU_FMA | CPU_AVX2},                       /* Haswell */
        {{FMA | AVX, AVX2, 0, 0, 0}, 0},                                     /* no XSAVE */
        {{ALL, AVX2, 0x03, 0, 0}, 0},                                        /* ymm not saved */
        {{OSXSAVE | AVX, AVX2, 0x07, 0, 0}, CPU_AVX2},                       /* FMA hidden */
        {{ALL, AVX2 | F | DQ, 0xe7, 0, 0}, CPU_FMA | CPU_AVX2 | CPU_AVX512}, /* Skylake-X */
        {{ALL, AVX2 | F | DQ, 0x07, 0, 0}, CPU_FMA | CPU_AVX2},              /* zmm not saved */
        {{ALL, AVX2 | F | DQ, 0x67, 0, 0}, CPU_FMA | CPU_AVX2}, /* half of them saved */
        {{ALL, AVX2 | F, 0xe7, 0, 0}, CPU_FMA | CPU_AVX2},      /* Knights Landing */
    };
    for (size_t c = 0; c < COUNT(cpus); c++)
        assert_int_equal(cenn_x86_features(cpus[c].registers), cpus[c].features);
}

TEST(dot_products_need_their_registers_too)
{
    enum {
        AVX = 1 << 12 | 1 << 27 | 1 << 28,
        AVX2 = 1 << 5,
        F_DQ = AVX2 | 3 << 16,
        BW = 1 << 30,
        VNNI = 1 << 11,
        AVX_VNNI = 1 << 4
    };
    static const struct {
        X86Registers registers;
        unsigned features;
    } cpus[] = {
        {{AVX, F_DQ | BW, 0xe7, 0, 0}, CPU_AVX512_BW},                      /* Skylake-SP */
        {{AVX, F_DQ | BW, 0xe7, VNNI, 0}, CPU_AVX512_BW | CPU_AVX512_VNNI}, /* Cascade Lake */
        {{AVX, AVX2, 0x07, 0, AVX_VNNI}, CPU_AVX_VNNI},                     /* Alder Lake */
        {{AVX, F_DQ | BW, 0x07, VNNI, AVX_VNNI}, CPU_AVX_VNNI},             /* zmm not saved */
        {{AVX, F_DQ | BW, 0x03, VNNI, AVX_VNNI}, 0},                        /* ymm not saved */
    };
    for (size_t c = 0; c < COUNT(cpus); c++)
        assert_int_equal(cenn_x86_features(cpus[c].registers) & (CPU_AVX512_BW | CPU_DOT_PRODUCTS),
                         cpus[c].features);
}

TEST(variants_can_be_listed_and_chosen)
{
    assert_string_equal(cenn_isa_available(0), "scalar");
    size_t count = 0;
    for (; cenn_isa_available(count); count++) {
        assert_int_equal(cenn_isa_select(cenn_isa_available(count)), CENN_OK);
        assert_string_equal(cenn_isa(), cenn_isa_available(count));
    }
    assert_int_equal(cenn_isa_select("SCALAR"), CENN_OK);
    assert_int_equal(cenn_isa_select(cenn_cpu_features() & CPU_NEON ? "avx2" : "neon"),
                     CENN_ERROR_ISA);
    assert_string_equal(cenn_isa(), "scalar");
    assert_int_equal(cenn_isa_select(NULL), CENN_OK);
    assert_string_equal(cenn_isa(), cenn_isa_available(count - 1));
}

TEST(topology_comes_from_hwloc)
{
    static char machine[] =
        "HWLOC_SYNTHETIC=pack:2 numa:1 l2:3(size=524288) l1:1(size=32768) core:1 pu:2";
    putenv(machine);
    cenn_topology topology = CENN_TOPOLOGY_INIT;
    assert_int_equal(cenn_get_topology(NULL), CENN_ERROR_ARGUMENT);
    const cenn_status status = cenn_get_topology(&topology);
    assert_int_equal(status, CENN_HAVE_HWLOC ? CENN_OK : CENN_ERROR_NEEDS_HWLOC);
    if (status)
        return;
    assert_int_equal(topology.cores, 6);
    cenn_topology older = {offsetof(cenn_topology, cache_bytes), .cache_bytes = {7}};
    assert_int_equal(cenn_get_topology(&older), CENN_OK);
    assert_true(older.cores == 6 && older.cache_bytes[0] == 7);
    assert_int_equal(topology.cache_bytes[0], 32768);
    assert_int_equal(topology.cache_bytes[1], 524288);
    assert_int_equal(topology.cache_bytes[2], 0);
}

TEST(every_status_has_its_own_message)
{
    for (cenn_status a = CENN_OK; a <= CENN_ERROR_INFEASIBLE; a++)
        for (cenn_status b = a + 1; b <= CENN_ERROR_INFEASIBLE + 1; b++)
            assert_string_not_equal(cenn_status_message(a), cenn_status_message(b));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_features_need_both_the_cpu_and_the_system),
        cmocka_unit_test(dot_products_need_their_registers_too),
        cmocka_unit_test(variants_can_be_listed_and_chosen),
        cmocka_unit_test(topology_comes_from_hwloc),
        cmocka_unit_test(every_status_has_its_own_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
