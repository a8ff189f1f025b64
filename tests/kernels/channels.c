/*
 * The packed layer with several channels, which a Scenario's planes cannot hold. The last lane has
 * the numbers, and the others NaN. tests/solvers/channels.c has the oracle.
 */
#include "tests/kernels/channels.h"

#include "solvers/random.h"
#include "solvers/views.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

/* Makes `count` packed vectors, as the rows of a plane. */
static Guarded random_vectors(cenn_type type, ptrdiff_t count, ptrdiff_t lanes, Random *random)
{
    const Guarded memory =
        guarded_create((cenn_plane){NULL, type, (size_t)count, (size_t)lanes, lanes},
                       (Placement){.at_end = random_below(random, 2)});
    EACH_CELL (&memory.plane, vector, lane)
        set_cell(&memory.plane, vector, lane, lane == lanes - 1 ? random_signed(random) : NAN);
    return memory;
}

enum {
    RESULT,
    SUMS,
    TOTALS,
    RESULTS
};

static void run_with_channels(const Kernels *kernels, cenn_type type, uint64_t seed,
                              Guarded results[RESULTS])
{
    Random random = {seed};
    const ptrdiff_t k = (const ptrdiff_t[]){3, 3, 3, 5, 7, 1, 11}[seed % 7], r = k / 2,
                    channels = 1 + (ptrdiff_t)random_below(&random, 7),
                    inputs = 1 + (ptrdiff_t)random_below(&random, 3),
                    rows = 1 + (ptrdiff_t)random_below(&random, 26),
                    cols = 1 + (ptrdiff_t)random_below(&random, seed % 5 ? 12 : 60),
                    lanes = kernels->lanes, stride = cols + 2 * r, pitch = (rows + 2 * r) * stride,
                    taps = channels * inputs * k * k;
    Guarded given[] = {random_vectors(type, inputs * pitch, lanes, &random),
                       random_vectors(type, channels * pitch, lanes, &random),
                       random_vectors(type, taps + channels, 1, &random)};
    const ptrdiff_t sizes[RESULTS] = {channels * pitch, taps, channels};
    for (size_t n = 0; n < RESULTS; n++)
        results[n] = random_vectors(type, sizes[n], lanes, &random);
    const void *input = bytes_at(&given[0].plane, r * stride + r, 0), *other = given[1].plane.data;
    const PackedLayer layer = {{rows, cols, stride},
                               k,
                               {{given[2].plane.data, input, inputs}},
                               bytes_at(&given[2].plane, taps, 0),
                               channels,
                               pitch,
                               .adjoint = random_below(&random, 2),
                               .result = (LayerResult)(seed % 4),
                               .slope = 0.25,
                               .outputs = other};
    kernels->packed_layer(&layer, results[RESULT].plane.data);
    kernels->packed_tap_sums(&(TapSums){layer.shape, k, other, input, channels, inputs, pitch,
                                        results[SUMS].plane.data,
                                        seed % 3 ? results[TOTALS].plane.data : NULL});
    for (size_t n = 0; n < COUNT(given); n++)
        assert_true(guarded_destroy(&given[n]));
}

void compare_with_channels(const Kernels *kernels, const Kernels *reference, cenn_type type,
                           uint64_t seed)
{
    Guarded got[RESULTS], wanted[RESULTS];
    run_with_channels(kernels, type, seed, got);
    run_with_channels(reference, type, seed, wanted);
    for (size_t n = 0; n < RESULTS; n++) {
        for (ptrdiff_t vector = 0; vector < (ptrdiff_t)got[n].plane.rows; vector++)
            REQUIRE(get_cell(&got[n].plane, vector, kernels->lanes - 1) ==
                        get_cell(&wanted[n].plane, vector, reference->lanes - 1),
                    "CENN_TEST_SEED=%llu, %td lanes: result %zu differs at vector %td",
                    (unsigned long long)seed, kernels->lanes, n, vector);
        assert_true(guarded_destroy(&got[n]) && guarded_destroy(&wanted[n]));
    }
}
