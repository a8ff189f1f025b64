/* Planes that reach past 2³¹ cells, in mappings that hold almost no memory. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memfd_create */
#include <cenn/cenn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/test.h"

#define FAR ((size_t)1 << 31)

enum {
    ROWS = 5,
    COLS = 37,
    CHUNK_BYTES = 1 << 22
};

static const float taps[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};

static float *map_zeros(size_t cells)
{
    void *memory = mmap(NULL, cells * sizeof(float), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED, "cannot map %zu cells", cells);
    return memory;
}

/* The first 2³¹ cells are one chunk over and over. Those after them are real. */
static float *map_aliased(void)
{
    float *cells = map_zeros(FAR + CHUNK_BYTES);
    const int chunk = memfd_create("chunk", 0);
    assert_int_equal(ftruncate(chunk, CHUNK_BYTES), 0);
    for (char *at = (char *)cells; at < (char *)(cells + FAR); at += CHUNK_BYTES)
        assert_ptr_equal(mmap(at, CHUNK_BYTES, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_FIXED | MAP_POPULATE, chunk, 0),
                         at);
    close(chunk);
    return cells;
}

/* Four planes side by side, through every public kernel and the solver. Returns their mean. */
static double work_through(float *cells, ptrdiff_t stride, cenn_boundary_kind kind)
{
    cenn_plane p[4];
    for (size_t n = 0; n < COUNT(p); n++)
        p[n] = cenn_plane_f32(cells + n * COLS, ROWS, COLS, stride);
    for (ptrdiff_t c = 0; c < (ptrdiff_t)ROWS * COLS; c++)
        cells[c / COLS * stride + c % COLS] = (float)(c % 13 - 6) / 1024;
    const cenn_plane a = cenn_plane_f32(taps, 3, 3, 3);
    const cenn_layer layer = {a, a, 0, {CENN_ACTIVATION_PWL, 0.5}, {kind, 0}};
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    simulation.a = simulation.b = a;
    simulation.boundary = layer.boundary;
    simulation.time = 1;
    assert_int_equal(cenn_correlate(&a, layer.boundary, &p[0], &p[1]), CENN_OK);
    assert_int_equal(cenn_layer_forward(&layer, &p[0], &p[1], &p[2]), CENN_OK);
    assert_int_equal(
        cenn_layer_backward(&layer, &p[0], &p[2], &p[0], &p[1], &(cenn_gradients){.y = p[3]}),
        CENN_OK);
    assert_int_equal(cenn_derivative(&a, layer.boundary, &p[3], &p[2], &p[1]), CENN_OK);
    assert_int_equal(cenn_activate(layer.activation, &p[1], &p[2]), CENN_OK);
    assert_int_equal(cenn_activate_backward(layer.activation, &p[3], &p[2], &p[1]), CENN_OK);
    assert_int_equal(cenn_update(0.5, &p[1], &p[3]), CENN_OK);
    assert_int_equal(cenn_simulate(&simulation, &p[0], &p[3], NULL), CENN_OK);
    double mean = 0;
    assert_int_equal(cenn_mean(&p[3], &mean), CENN_OK);
    return mean;
}

TEST(rows_may_lie_far_apart)
{
    const ptrdiff_t stride = (ptrdiff_t)FAR + 3;
    float near[ROWS * 4 * COLS], *far = map_zeros(ROWS * (size_t)stride);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        for (cenn_boundary_kind kind = 0; kind <= CENN_BOUNDARY_PERIODIC; kind++) {
            const double expected = work_through(near, COUNT(near) / ROWS, kind);
            assert_true(expected != 0);
            assert_near(work_through(far, stride, kind), expected, 0);
            assert_near(work_through(far + (ROWS - 1) * stride, -stride, kind), expected, 0);
        }
    }
    munmap(far, ROWS * (size_t)stride * sizeof *far);
}

/* On the fastest variant alone, as the others take too long. */
TEST(the_last_of_very_many_cells_is_reached)
{
    const size_t shapes[][2] = {{1, FAR + COLS}, {FAR / 1024 + 2, 1024}};
    const cenn_plane weights = cenn_plane_f32(taps, 3, 3, 3);
    float *in = map_aliased(), *out = map_aliased();
    cenn_isa_select(NULL);
    for (size_t s = 0; s < COUNT(shapes); s++) {
        const size_t rows = shapes[s][0], cols = shapes[s][1], last = rows * cols - 1;
        const cenn_plane image = cenn_plane_f32(in, rows, cols, (ptrdiff_t)cols),
                         result = cenn_plane_f32(out, rows, cols, (ptrdiff_t)cols);
        double mean = 0;
        in[last] = 1;
        assert_int_equal(cenn_correlate(&weights, (cenn_boundary){0}, &image, &result), CENN_OK);
        assert_int_equal(cenn_update(1, &image, &result), CENN_OK);
        assert_true(out[last] == 5 - 1 && out[last - 1] == 6 && out[last - 2] == 0);
        assert_int_equal(cenn_mean(&image, &mean), CENN_OK);
        assert_near(mean * (double)(last + 1), 1, 1e-6);
        in[last] = 0;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_may_lie_far_apart),
        cmocka_unit_test(the_last_of_very_many_cells_is_reached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
