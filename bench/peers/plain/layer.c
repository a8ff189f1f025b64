/*
 * The layer in plain C, compiled once by each compiler. It gets what helps a vectoriser: padded and
 * aligned rows, a constant K, a constant width at 16, and one template a pass, whose taps then fit
 * in registers.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/peers/peer.h"

#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#define COMPILER "clang"
#define FORWARD peer_plain_clang
#define BACKWARD peer_plain_clang_backward
#else
#define UNROLL _Pragma("GCC unroll 25")
#define COMPILER "gcc"
#define FORWARD peer_plain_gcc
#define BACKWARD peer_plain_gcc_backward
#endif

#define INLINE static inline __attribute__((always_inline))

#ifdef __AVX512F__
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif

typedef ptrdiff_t Index;
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

INLINE float add_taps(float sum, const float *restrict taps, const float *restrict in, Index stride,
                      Index k, bool turned)
{
    UNROLL
    for (Index t = 0; t < k * k; t++)
        sum += taps[turned ? k * k - 1 - t : t] * in[(t / k - k / 2) * stride + t % k - k / 2];
    return sum;
}

INLINE float output(float x, float slope)
{
    const float clamped = fmaxf(-1, fminf(1, x));
    return clamped + slope * (x - clamped);
}

INLINE void forward_row(const PeerProblem *p, const float *restrict a, const float *restrict b,
                        const float *restrict y, const float *restrict u, float *restrict out,
                        Index k, Index cols, Index stride)
{
    const float bias = p->bias, slope = p->slope;
    for (Index j = 0; j < cols && k > 3; j++)
        out[j] = add_taps(bias, b, u + j, stride, k, false);
    for (Index j = 0; j < cols; j++) {
        const float sum = k > 3 ? out[j] : add_taps(bias, b, u + j, stride, k, false);
        out[j] = output(add_taps(sum, a, y + j, stride, k, false), slope);
    }
}

INLINE void forward(const PeerProblem *p, Index k, Index cols, Index stride)
{
    for (Index i = 0; i < p->rows; i++)
        forward_row(p, p->a, p->b, p->padded_y + i * stride, p->padded_u + i * stride,
                    p->out + i * cols, k, cols, stride);
}

/*
 * A sum for each lane lasts the whole grid, and δ's padding of zeros fills a row's last vector.
 * Without a vector type, neither compiler keeps such sums in registers.
 */
INLINE void gradient_of(float *restrict gradient, const float *restrict delta,
                        const float *restrict in, Index k, Index rows, Index cols, Index stride)
{
    Lanes sums[25] = {{0}};
    for (Index i = 0; i < rows; i++) {
        for (Index j = i * stride; j < i * stride + cols; j += LANES) {
            UNROLL
            for (Index t = 0; t < k * k; t++)
                sums[t] += *(const Lanes *)&delta[j] *
                           *(const Lanes *)&in[(t / k - k / 2) * stride + j + t % k - k / 2];
        }
    }
    UNROLL
    for (Index t = 0; t < k * k; t++) {
        float lanes[LANES], sum = 0;
        *(Lanes *)lanes = sums[t];
        for (Index lane = 0; lane < LANES; lane++)
            sum += lanes[lane];
        gradient[t] = sum;
    }
}

INLINE void adjoint_row(const float *restrict a, const float *restrict delta, float *restrict out,
                        Index k, Index cols, Index stride)
{
    for (Index j = 0; j < cols; j++)
        out[j] = add_taps(0, a, delta + j, stride, k, true);
}

INLINE void backward(const PeerProblem *p, Index k, Index cols, Index stride)
{
    const float slope = p->slope;
    float *restrict delta = p->padded_spare;
    for (Index i = 0; i < p->rows; i++)
        for (Index j = 0; j < cols; j++)
            delta[i * stride + j] =
                p->grad[i * cols + j] * (fabsf(p->y_next[i * cols + j]) < 1 ? 1 : slope);
    for (Index i = 0; i < p->rows; i++)
        adjoint_row(p->a, delta + i * stride, p->out + i * cols, k, cols, stride);
    gradient_of(p->grad_a, delta, p->padded_y, k, p->rows, cols, stride);
    gradient_of(p->grad_b, delta, p->padded_u, k, p->rows, cols, stride);
}

#define DEFINE_RUN(pass)                                                                         \
    static void run_##pass(void *self, size_t calls)                                             \
    {                                                                                            \
        const PeerProblem *p = self;                                                             \
        while (calls--) {                                                                        \
            if (p->cols == 16)                                                                   \
                p->k == 3 ? pass(p, 3, 16, 16 + PEER_MARGIN) : pass(p, 5, 16, 16 + PEER_MARGIN); \
            else                                                                                 \
                p->k == 3 ? pass(p, 3, p->cols, p->padded_stride)                                \
                          : pass(p, 5, p->cols, p->padded_stride);                               \
            __asm__ volatile("" ::: "memory"); /* or the repeats could be dropped */             \
        }                                                                                        \
    }

DEFINE_RUN(forward)
DEFINE_RUN(backward)

static const char *version(void)
{
    return __VERSION__;
}

static void *create(const PeerProblem *problem)
{
    PeerProblem *copy = malloc(sizeof *copy);
    return copy ? memcpy(copy, problem, sizeof *copy) : NULL;
}

const Peer FORWARD = {"plain-" COMPILER, false, false, 1,          version, create,
                      run_forward,       NULL,  free,  PEER_FLOATS};
const Peer BACKWARD = {"plain-" COMPILER, true, false, 1,          version, create,
                       run_backward,      NULL, free,  PEER_FLOATS};
