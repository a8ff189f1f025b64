/*
 * A plain correlation, as a plugin that cenn checks and times beside its own kernel:
 *
 *     cc -O3 -march=native -shared -fPIC plugin.c -o mine.so && cenn profile --plugin ./mine.so
 */
#include <cenn/plugin.h>

cenn_status cenn_plugin_correlate(const cenn_plane *weights, cenn_boundary boundary,
                                  const cenn_plane *image, const cenn_plane *out)
{
    if (image->type != CENN_F32 || boundary.kind != CENN_BOUNDARY_FIXED || boundary.value != 0)
        return CENN_ERROR_ARGUMENT; /* cenn then skips this case */
    const ptrdiff_t rows = (ptrdiff_t)image->rows, cols = (ptrdiff_t)image->cols;
    const ptrdiff_t k = weights->stride, r = k / 2;
    const float *taps = weights->data, *in = image->data;
    for (ptrdiff_t i = 0; i < rows; i++) {
        float *sums = (float *)out->data + i * out->stride;
        for (ptrdiff_t j = 0; j < cols; j++)
            sums[j] = 0;
        for (ptrdiff_t l = i < r ? -i : -r; l <= r && i + l < rows; l++)
            for (ptrdiff_t m = -r; m <= r; m++)
                for (ptrdiff_t j = m < 0 ? -m : 0; j < (m > 0 ? cols - m : cols); j++)
                    sums[j] += taps[(l + r) * k + m + r] * in[(i + l) * image->stride + j + m];
    }
    return CENN_OK;
}
