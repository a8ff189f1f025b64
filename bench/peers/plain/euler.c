#include "bench/peers/plain/euler.h"

#include <math.h>

static void saturate_row(const float *restrict x, float *restrict y, size_t count)
{
    for (size_t j = 0; j < count; j++)
        y[j] = fmaxf(-1, fminf(1, x[j]));
}

/* Three rolling rows of output clamp each cell once, and add no traffic to memory. */
static void one_step(const float *restrict a, const float *restrict drive, const float *restrict x,
                     float *restrict next, size_t side, float step)
{
    const size_t stride = side + 2;
    static float y[3][PLAIN_EULER_MAX_SIDE + 2];
    saturate_row(x, y[0], stride);
    saturate_row(x + stride, y[1], stride);
    for (size_t i = 1; i <= side; i++) {
        saturate_row(x + (i + 1) * stride, y[(i + 1) % 3], stride);
        const float *rows[3] = {y[(i - 1) % 3], y[i % 3], y[(i + 1) % 3]};
        for (size_t j = 1; j <= side; j++) {
            float sum = drive[i * stride + j];
            for (size_t m = 0; m < 3; m++)
                for (size_t l = 0; l < 3; l++)
                    sum += a[3 * l + m] * rows[l][j + m - 1];
            next[i * stride + j] = x[i * stride + j] + step * (sum - x[i * stride + j]);
        }
    }
}

void plain_euler(const float a[9], const float *drive, float *x, float *spare, size_t side,
                 float step, int steps)
{
    for (int s = 0; s < steps; s += 2) {
        one_step(a, drive, x, spare, side, step);
        one_step(a, drive, spare, x, side, step);
    }
}
