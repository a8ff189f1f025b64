#include "bench/peers/plain/systems.h"

#include <math.h>
#include <string.h>

/* The ring's near side shows row and column `first`, and its far side `last`. */
static void fill_ring(float *grid, size_t side, size_t first, size_t last)
{
    const size_t stride = side + 2;
    for (float *row = grid + stride; row <= grid + side * stride; row += stride) {
        row[0] = row[first];
        row[side + 1] = row[last];
    }
    memcpy(grid, grid + first * stride, stride * sizeof *grid);
    memcpy(grid + (side + 1) * stride, grid + last * stride, stride * sizeof *grid);
}

static float saturate(float x)
{
    return fmaxf(-1, fminf(1, x));
}

static void median_step(float *restrict x, const float *restrict u, size_t side, float step)
{
    const size_t stride = side + 2;
    for (size_t i = 1; i <= side; i++) {
        for (size_t n = i * stride + 1; n <= i * stride + side; n++) {
            float sum = saturate(x[n]);
            for (size_t l = 0; l < 3; l++)
                for (size_t m = 0; m < 3; m++)
                    if (l != 1 || m != 1)
                        sum += u[n + (l - 1) * stride + m - 1] <= x[n] ? -0.5F : 0.5F;
            x[n] += step * (sum - x[n]);
        }
    }
}

void plain_median(float *x, float *other, size_t side, float step, int steps)
{
    fill_ring(other, side, 1, side);
    while (steps--)
        median_step(x, other, side, step);
}

/* Three rolling rows of each layer's output clamp a cell once, and add no traffic to memory. */
static void turing_step(float *restrict x, float *restrict next, size_t side, float step)
{
    const size_t stride = side + 2, cells = stride * stride;
    static float y[3][2][PLAIN_SYSTEM_MAX_SIDE + 2];
    fill_ring(x, side, side, 1);
    fill_ring(x + cells, side, side, 1);
    for (size_t i = 0; i < stride; i++) {
        for (size_t m = 0; m < 2; m++)
            for (size_t j = 0; j < stride; j++)
                y[i % 3][m][j] = saturate(x[m * cells + i * stride + j]);
        for (size_t m = 0; i >= 2 && m < 2; m++) {
            const float *above = y[(i - 2) % 3][m], *own = y[(i - 1) % 3][m], *below = y[i % 3][m],
                        *partner = y[(i - 1) % 3][1 - m];
            const float centre = m ? -18 : 1, edge = m ? 4 : 0.25F, link = m ? 2 : -2;
            const size_t row = m * cells + (i - 1) * stride;
            for (size_t j = 1; j <= side; j++) {
                const float sum = centre * own[j] + link * partner[j] +
                                  edge * (above[j] + below[j] + own[j - 1] + own[j + 1]);
                next[row + j] = x[row + j] + step * (sum - x[row + j]);
            }
        }
    }
}

void plain_turing(float *x, float *other, size_t side, float step, int steps)
{
    for (int s = 0; s < steps; s += 2) {
        turing_step(x, other, side, step);
        turing_step(other, x, side, step);
    }
}
