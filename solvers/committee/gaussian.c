#include "solvers/committee/checks.h"
#include "solvers/random.h"

enum {
    CHUNK = 64
};

/* Returns a number in (0, 1] that the type can hold exactly. */
static double uniform(Random *random, cenn_type type)
{
    const uint64_t bits = random_bits(random);
    return type == CENN_F32 ? (double)((bits >> 40) + 1) * 0x1p-24
                            : (double)((bits >> 11) + 1) * 0x1p-53;
}

static void fill_normal(const cenn_plane *row, Random *random)
{
    union {
        float f32[2][CHUNK];
        double f64[2][CHUNK];
    } room;
    for (ptrdiff_t from = 0; from < (ptrdiff_t)row->cols; from += CHUNK) {
        const cenn_plane out =
            view_of(row, (Box){{0, 1}, {from, min_index(from + CHUNK, (ptrdiff_t)row->cols)}});
        const cenn_plane both = {&room, row->type, 2, out.cols, CHUNK};
        for (size_t j = 0; j < out.cols; j++)
            for (size_t i = 0; i < 2; i++)
                set_value(&both, i, j, uniform(random, row->type));
        const cenn_plane radii = row_of(&both, 0), turns = row_of(&both, 1);
        cenn_kernels(row->type)->box_muller(&radii, &turns, &out);
    }
}

cenn_status cenn_gaussian_patterns(uint64_t seed, const cenn_plane *patterns, int *labels)
{
    Checks checks = {0};
    start_checks(&checks, patterns, false);
    check_output(&checks, patterns);
    if (!require(&checks, CENN_HAVE_SLEEF, CENN_ERROR_NEEDS_SLEEF))
        return checks.status;
    for (size_t index = 0; index < patterns->rows; index++) {
        Random random = random_stream(seed, 1, index);
        const cenn_plane row = row_of(patterns, index);
        const int label = random_bits(&random) >> 63 ? 1 : -1;
        if (labels)
            labels[index] = label;
        fill_normal(&row, &random);
    }
    return CENN_OK;
}
