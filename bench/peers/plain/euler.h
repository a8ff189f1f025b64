/* The Euler loop that a simulator's author would write, left to -O3 -march=native. */
#ifndef CENN_BENCH_PEERS_PLAIN_EULER_H
#define CENN_BENCH_PEERS_PLAIN_EULER_H

#include <stddef.h>

enum {
    PLAIN_EULER_MAX_SIDE = 4096
};

/*
 * f32, K = 3, a boundary of 0. Each array is (side + 2)², with a ring of zeros around the grid, and
 * the steps must be even, so that the state ends in `x`.
 */
void plain_euler(const float a[9], const float *drive, float *x, float *spare, size_t side,
                 float step, int steps);

/* dx/dt of a 3×3 template under a boundary of 0, on contiguous planes with no ring. */
void plain_derivative_f32(const float *a, const float *x, const float *drive, float *dxdt,
                          size_t rows, size_t cols);
void plain_derivative_f64(const double *a, const double *x, const double *drive, double *dxdt,
                          size_t rows, size_t cols);

#endif
