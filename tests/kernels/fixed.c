#include "tests/kernels/fixed.h"

#include <stdio.h>
#include <string.h>

#include "dispatch/api/checks.h"
#include "dispatch/cpu/variants.h"
#include "solvers/fixed/plan.h"
#include "solvers/random.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

extern const FixedKernels cenn_fixed_kernels_standin_avx2_vnni, cenn_fixed_kernels_standin_avx512,
    cenn_fixed_kernels_standin_avx512_vnni;

typedef struct {
    const char *name;
    const FixedKernels *kernels;
    size_t calls;
} Build;

static Build builds[16] = {{"avx2-vnni-standin", &cenn_fixed_kernels_standin_avx2_vnni, 0},
                           {"avx512-standin", &cenn_fixed_kernels_standin_avx512, 0},
                           {"avx512-vnni-standin", &cenn_fixed_kernels_standin_avx512_vnni, 0}};

/* Adds the builds that this CPU can run, whether or not dispatch would choose them. */
static Build *end_of_builds(void)
{
    static Build *end;
    if (end)
        return end;
    end = builds;
    while (end->name)
        end++;
    for (size_t v = 0; cenn_variant_runnable(v); v++) {
        const Variant *variant = cenn_variant_runnable(v);
        if (variant->fixed != end[-1].kernels)
            *end++ = (Build){variant->fixed_name, variant->fixed, 0};
    }
    return end;
}

size_t fixed_calls(const char *name)
{
    size_t calls = 0;
    for (const Build *build = builds; build < end_of_builds(); build++)
        calls += strcmp(build->name, name) == 0 ? build->calls : 0;
    return calls;
}

static int between(Random *random, int least, int most)
{
    return least + (int)random_below(random, (size_t)most - (size_t)least + 1);
}

static int least_cell(const FixedLayer *layer)
{
    return layer->is_signed ? -128 : 0;
}

static cenn_boundary draw_boundary(Random *random, const FixedLayer *layer)
{
    const int least = least_cell(layer),
              values[] = {0, least, least + 255, between(random, 1, 127)};
    const cenn_boundary_kind kind = (cenn_boundary_kind)between(random, 0, 2);
    return (cenn_boundary){kind, values[between(random, 0, 3)]};
}

/* A grid is tiny, near a multiple of a vector's width, several tiles high or several tiles wide. */
static void draw_shape(Random *random, FixedLayer *layer)
{
    const int most_radius = between(random, 0, 3) ? 3 : 7, kind = between(random, 0, 15);
    layer->template_cols = 2 * between(random, 0, most_radius) + 1;
    layer->template_rows =
        between(random, 0, 3) ? layer->template_cols : 2 * between(random, 0, most_radius) + 1;
    layer->rows = between(random, 1, 10);
    if (kind < 4) {
        layer->cols = between(random, 1, 18);
    } else if (kind < 8) {
        layer->cols = between(random, 1, 150);
    } else if (kind < 12) {
        layer->cols = 16 * between(random, 1, 9) + between(random, -2, 2);
    } else if (kind < 14) {
        layer->cols = between(random, 1, 4) * between(random, 1, 18);
        layer->rows = between(random, 1, 5000 / ((int)layer->cols + 3));
    } else {
        layer->cols = kind == 14 ? between(random, 250, 330) : 64 * between(random, 5, 11) + 1;
        layer->cols += between(random, -1, 3);
        layer->rows = between(random, 1, 36);
    }
}

/*
 * Small weights take 16-bit sums where there is no VNNI, and those near 64 and 128 lie on either
 * side of the limit for that. Returns a typical magnitude.
 */
static int draw_weights(Random *random, int style, size_t count, int8_t *weights)
{
    static const int ranges[][2] = {{-128, 127}, {-128, -128}, {127, 127}, {-8, 7},    {-30, 30},
                                    {0, 22},     {-33, -32},   {63, 65},   {-65, -63}, {-1, 1}};
    const int *range = ranges[(size_t)style % COUNT(ranges)];
    const bool sparse = (size_t)style / COUNT(ranges) % 3 == 0;
    for (size_t t = 0; t < count; t++)
        weights[t] =
            (int8_t)(sparse && between(random, 0, 2) ? 0 : between(random, range[0], range[1]));
    return (abs(range[0]) + abs(range[1])) / 2;
}

static Guarded guarded_bytes(Random *random, size_t rows, size_t cols, bool is_input)
{
    const ptrdiff_t gap = between(random, 0, 1) ? 0 : between(random, 1, 70);
    ptrdiff_t stride = (between(random, 0, 4) ? 1 : -1) * ((ptrdiff_t)cols + gap);
    if (is_input && !between(random, 0, 15))
        stride = between(random, 0, 2);
    const bool at_end = between(random, 0, 1);
    const Placement placement = {at_end, between(random, 0, 2) ? 0 : random_below(random, 64)};
    return guarded_create((cenn_plane){NULL, BYTE_CELLS, rows, cols, stride}, placement);
}

static uint8_t *byte_at(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (uint8_t *)plane->data + i * plane->stride + j;
}

/* The bytes are random, or nearly all the greatest or the least, which gives the extreme sums. */
static void draw_cells(Random *random, const FixedLayer *layer, int style, const cenn_plane *plane)
{
    const int extreme = least_cell(layer) + (style == 0 ? 255 : 0);
    EACH_CELL (plane, i, j) {
        const uint64_t bits = random_bits(random);
        *byte_at(plane, i, j) = (uint8_t)(style < 2 && bits >> 58 ? (uint64_t)extreme : bits);
    }
}

/* The oracle shares no code with the kernels. −1 stands for a fixed boundary. */
static ptrdiff_t oracle_index(cenn_boundary boundary, ptrdiff_t index, ptrdiff_t count)
{
    if (boundary.kind == CENN_BOUNDARY_PERIODIC)
        return (index % count + count) % count;
    if (index >= 0 && index < count)
        return index;
    return boundary.kind == CENN_BOUNDARY_FIXED ? -1 : index < 0 ? 0 : count - 1;
}

/* Adds one tap's products to the sums, which have no bias yet. */
static void oracle_add_tap(const FixedLayer *layer, ptrdiff_t grids, const FixedInput *input, int l,
                           int m, int64_t *sums)
{
    const cenn_boundary ends = layer->boundaries.ends, sides = layer->boundaries.sides;
    for (ptrdiff_t j = 0; j < layer->cols; j++) {
        const ptrdiff_t col = oracle_index(sides, j + m - layer->template_cols / 2, layer->cols);
        for (ptrdiff_t i = 0; i < grids * layer->rows; i++) {
            const uint8_t *cells = input->cells + i / layer->rows * input->pitch;
            const ptrdiff_t row =
                oracle_index(ends, i % layer->rows + l - layer->template_rows / 2, layer->rows);
            int64_t cell = col < 0   ? (int64_t)sides.value
                           : row < 0 ? (int64_t)ends.value
                                     : cells[row * input->stride + col];
            if (layer->is_signed && cell > 127)
                cell -= 256;
            sums[i * layer->cols + j] += cell * input->weights[l * layer->template_cols + m];
        }
    }
}

static int64_t *oracle_sums(const FixedLayer *layer, ptrdiff_t grids)
{
    int64_t *sums = calloc((size_t)(grids * layer->rows * layer->cols), sizeof *sums);
    REQUIRE(sums, "out of memory");
    for (int n = 0; n < layer->input_count; n++)
        for (int l = 0; l < layer->template_rows; l++)
            for (int m = 0; m < layer->template_cols; m++)
                oracle_add_tap(layer, grids, &layer->inputs[n], l, m, sums);
    return sums;
}

static uint8_t oracle_output(const FixedLayer *layer, int64_t sum)
{
    const double level = floor((double)(sum + layer->bias) / ldexp(1, layer->shift));
    return (uint8_t)(int)fmin(fmax(level, least_cell(layer)), least_cell(layer) + 255);
}

/*
 * Mostly chooses values with which few outputs saturate, since saturation would hide a wrong sum.
 */
static void draw_scaling(Random *random, FixedLayer *layer, int magnitude, int64_t typical_sum)
{
    const double spread = magnitude * sqrt(layer->template_rows * layer->template_cols);
    layer->shift = between(random, 0, 4) ? (int)log2(spread + 1) + between(random, 0, 2) : 0;
    const int64_t middle = (int64_t)(least_cell(layer) + 128) * (1 << layer->shift);
    layer->bias = (int32_t)(middle - typical_sum + between(random, -50, 50));
    if (!between(random, 0, 15)) {
        layer->shift = between(random, 20, 31);
        layer->bias = (between(random, 0, 1) ? 1 : -1) * (MAX_VECTOR_BIAS >> between(random, 0, 3));
    }
}

/* The rows go in two calls, as they would to two threads. The first must leave the others alone. */
static void check_build(Build *build, FixedLayer layer, ptrdiff_t rows, const int64_t *levels,
                        Random *random, const char *description)
{
    Guarded out = guarded_bytes(random, (size_t)rows, (size_t)layer.cols, false);
    layer.out = out.plane.data;
    layer.out_stride = out.plane.stride;
    layer.out_pitch = layer.rows * out.plane.stride;
    const ptrdiff_t seam = between(random, 0, 2) ? rows : between(random, 1, (int)rows);
    FixedPlan plan;
    cenn_fixed_plan(&plan, &layer, &build->kernels->traits);
    build->kernels->layer(&layer, &plan, 0, seam);
    EACH_CELL (&out.plane, i, j)
        REQUIRE(i < seam || *byte_at(&out.plane, i, j) == 0, "%s, %s: row %td was written",
                build->name, description, i);
    if (seam < rows)
        build->kernels->layer(&layer, &plan, seam, rows);
    EACH_CELL (&out.plane, i, j) {
        const int got = *byte_at(&out.plane, i, j), wanted = (int)levels[i * layer.cols + j];
        REQUIRE(got == wanted, "%s, %s: byte [%td, %td] is %d, not %d", build->name, description, i,
                j, got, wanted);
    }
    REQUIRE(guarded_destroy(&out), "%s, %s: wrote outside the cells", build->name, description);
    build->calls++;
}

void check_fixed_scenario(uint64_t seed)
{
    Random random = random_stream(seed, 8, 0);
    FixedLayer layer = {.input_count = between(&random, 0, 2) ? 2 : 1, .is_signed = seed / 2 % 2};
    draw_shape(&random, &layer);
    layer.boundaries.ends = draw_boundary(&random, &layer);
    layer.boundaries.sides =
        between(&random, 0, 1) ? layer.boundaries.ends : draw_boundary(&random, &layer);

    const ptrdiff_t grids = layer.rows * layer.cols < 500 ? between(&random, 1, 3) : 1;
    const ptrdiff_t rows = grids * layer.rows;
    const size_t taps = (size_t)layer.template_rows * (size_t)layer.template_cols;
    const int weight_style = between(&random, 0, 29), cell_style = between(&random, 0, 4);
    Guarded cells[2], weights[2];
    int magnitude = 0;
    for (int n = 0; n < layer.input_count; n++) {
        cells[n] = guarded_bytes(&random, (size_t)rows, (size_t)layer.cols, true);
        weights[n] = guarded_bytes(&random, 1, taps, true);
        draw_cells(&random, &layer, cell_style, &cells[n].plane);
        magnitude = draw_weights(&random, weight_style, taps, weights[n].plane.data);
        layer.inputs[n] = (FixedInput){cells[n].plane.data, cells[n].plane.stride,
                                       layer.rows * cells[n].plane.stride, weights[n].plane.data};
    }
    int64_t *sums = oracle_sums(&layer, grids);
    draw_scaling(&random, &layer, magnitude, sums[layer.rows / 2 * layer.cols + layer.cols / 2]);
    for (ptrdiff_t c = 0; c < rows * layer.cols; c++)
        sums[c] = oracle_output(&layer, sums[c]);

    char description[96];
    (void)snprintf(description, sizeof description, "CENN_TEST_SEED=%llu (%td×%td, %d of %d×%d)",
                   (unsigned long long)seed, layer.rows, layer.cols, layer.input_count,
                   layer.template_rows, layer.template_cols);
    for (Build *build = builds; build < end_of_builds(); build++) {
        Random placing = random;
        check_build(build, layer, rows, sums, &placing, description);
    }
    free(sums);
    for (int n = 0; n < layer.input_count; n++)
        assert_true(guarded_destroy(&cells[n]) && guarded_destroy(&weights[n]));
}

/* A probe reads its count from its sums, so one that skips or merges work returns too little. */
void fixed_peaks_do_the_work_that_they_count(void **state)
{
    static const struct {
        const char *prefix;
        double products_a_round;
    } shapes[] = {{"scalar", 8},
                  {"avx2", 12 * 32},
                  {"avx512", 16 * 64},
                  {"neon-sdot", 16 * 16},
                  {"neon", 16 * 8}};
    (void)state;
    for (const Build *build = builds; build < end_of_builds(); build++) {
        size_t s = 0;
        while (strncmp(build->name, shapes[s].prefix, strlen(shapes[s].prefix)) != 0)
            s++;
        assert_near(build->kernels->peak(4100), 2 * 4100 * shapes[s].products_a_round, 0);
    }
}
