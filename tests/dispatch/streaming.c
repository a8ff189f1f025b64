/* Planes so large that the kernels write them with streaming stores, at each kind of alignment. */
#include <cenn/cenn.h>
#include <string.h>

#include "solvers/random.h"
#include "solvers/views.h"
#include "tests/support/test.h"

enum {
    ROWS = 2051,
    ROW_BYTES = 8256, /* a multiple of a cache line, which makes 16 MiB with that many rows */
    LINE = 64,
    BYTES = ROWS * ROW_BYTES + 2 * LINE,
    UNTOUCHED = 0x5a
};

typedef enum {
    ACTIVATE,
    ACTIVATE_BACKWARD,
    CORRELATE,
    FORWARD,
    DERIVATIVE,
    CALLS
} Call;

static _Alignas(LINE) unsigned char input[BYTES], wanted[BYTES], got[BYTES];

static cenn_status make_call(Call call, const cenn_plane *in, const cenn_plane *out)
{
    const size_t k = call == FORWARD ? 5 : 3;
    const cenn_plane a = {in->data, in->type, k, k, (ptrdiff_t)k};
    const cenn_layer layer = {a, a, 0.1, {CENN_ACTIVATION_PWL, 0.5}, {CENN_BOUNDARY_PERIODIC, 0}};
    if (call == ACTIVATE)
        return cenn_activate(layer.activation, in, out);
    if (call == ACTIVATE_BACKWARD)
        return cenn_activate_backward(layer.activation, in, in, out);
    if (call == CORRELATE)
        return cenn_correlate(&a, (cenn_boundary){0}, in, out);
    return call == FORWARD ? cenn_layer_forward(&layer, in, in, out)
                           : cenn_derivative(&a, layer.boundary, in, in, out);
}

static void write_into(unsigned char *memory, size_t offset, Call call, cenn_plane in)
{
    cenn_plane out = in;
    out.data = (char *)memset(memory, UNTOUCHED, BYTES) + offset;
    assert_int_equal(make_call(call, &in, &out), CENN_OK);
}

/* Whole buffers are compared, so that a store into a gap or beyond the ends shows too. */
static void check_call(Call call, cenn_plane in)
{
    const size_t offsets[] = {0, 16, LINE - cell_bytes(in.type)};
    assert_int_equal(cenn_isa_select("scalar"), CENN_OK);
    write_into(wanted, LINE, call, in);
    for (size_t v = 1; cenn_isa_available(v); v++) {
        assert_int_equal(cenn_isa_select(cenn_isa_available(v)), CENN_OK);
        for (size_t o = 0; o < COUNT(offsets); o++) {
            write_into(got, offsets[o], call, in);
            REQUIRE(memcmp(got, wanted + LINE - offsets[o], BYTES - LINE) == 0,
                    "call %d differs on %s at offset %zu", call, cenn_isa(), offsets[o]);
        }
    }
}

TEST(large_outputs_have_the_scalar_variants_bits)
{
    for (cenn_type type = CENN_F32; type <= CENN_F64; type++) {
        const size_t stride = ROW_BYTES / cell_bytes(type);
        cenn_plane in = {input, type, ROWS, stride, (ptrdiff_t)stride};
        Random random = {0};
        for (size_t c = 0; c < ROWS * stride; c++)
            set_value(&in, 0, c, 1.5 * random_signed(&random));
        for (Call call = 0; call < CALLS; call++) {
            /* The maps stream only without gaps, and get a length that ends within a vector. */
            const bool is_map = call < CORRELATE;
            in.cols = stride - 3;
            in.stride = (ptrdiff_t)(is_map ? in.cols : stride);
            check_call(call, in);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_outputs_have_the_scalar_variants_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
