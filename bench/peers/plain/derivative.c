/* Compiled once for each type. */
#include "bench/peers/plain/euler.h"

#include <string.h>
#include <tgmath.h>

#if REAL_BITS == 32
typedef float real;
#define plain_derivative plain_derivative_f32
#else
typedef double real;
#define plain_derivative plain_derivative_f64
#endif

static void load_outputs(const real *restrict x, real *restrict y, size_t cols)
{
    for (size_t j = 0; j < cols; j++)
        y[j] = fmax((real)-1, fmin((real)1, x[j]));
    y[cols] = 0;
}

/* Three rolling rows of output clamp each cell once, and stay in the L1. */
void plain_derivative(const real *restrict a, const real *restrict x, const real *restrict drive,
                      real *restrict dxdt, size_t rows, size_t cols)
{
    enum {
        LINE = 64 / sizeof(real)
    };
    static _Alignas(64) real y[3][LINE + PLAIN_EULER_MAX_SIDE + LINE];
    memset(y[2], 0, (LINE + cols + 1) * sizeof(real));
    load_outputs(x, y[0] + LINE, cols);
    for (size_t i = 0; i < rows; i++) {
        if (i + 1 < rows)
            load_outputs(x + (i + 1) * cols, y[(i + 1) % 3] + LINE, cols);
        else
            memset(y[(i + 1) % 3], 0, (LINE + cols + 1) * sizeof(real));
        const real *near[3] = {y[(i + 2) % 3], y[i % 3], y[(i + 1) % 3]};
        for (size_t j = 0; j < cols; j++) {
            real sum = drive[i * cols + j];
            for (size_t m = 0; m < 3; m++)
                for (size_t l = 0; l < 3; l++)
                    sum += a[3 * l + m] * near[l][LINE - 1 + j + m];
            dxdt[i * cols + j] = sum - x[i * cols + j];
        }
    }
}
