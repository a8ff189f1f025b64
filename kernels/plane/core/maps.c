/* The kernels that work cell by cell. */
#include "kernels/isa/activation.h"

#if CENN_HAVE_SLEEF
#include <sleef.h>
#endif

typedef struct {
    vec factor, offset;
    cenn_activation_kind kind;
} MapConstants;

typedef struct {
    vec a, b; /* the compiler drops the load of one that the operation ignores */
} MapOperands;

typedef vec MapOperation(const MapConstants *constants, MapOperands cells);

enum {
    AHEAD_BYTES = 2048 /* enough to cover the latency of memory */
};

/* A run ends with a partial vector. One that overlapped the previous vector would fail in place. */
INLINE void map_run(MapOperation *operation, const MapConstants *constants, const real *x,
                    const real *y, real *z, ptrdiff_t count)
{
    const ptrdiff_t tail = count & (LANES - 1), whole = count - tail;
#pragma GCC unroll 2 /* or the speed of so short a loop depends on where its code happens to lie \
                      */
    for (ptrdiff_t j = 0; j < whole; j += LANES) {
        const MapOperands cells = {vec_load(x + j), vec_load(y + j)};
        vec_store(z + j, operation(constants, cells));
    }
    if (tail) {
        const MapOperands cells = {vec_load_first(x + whole, tail),
                                   vec_load_first(y + whole, tail)};
        vec_store_first(z + whole, tail, operation(constants, cells));
    }
}

/* Maps the whole cache lines of a long run with streaming stores, and its ends as usual. */
INLINE void stream_run(MapOperation *operation, const MapConstants *constants, const real *x,
                       const real *y, real *z, ptrdiff_t count)
{
    ptrdiff_t j = cells_to_line((uintptr_t)z);
    map_run(operation, constants, x, y, z, j);
    for (; j + LANES <= count; j += LANES) {
        prefetch_bytes((uintptr_t)(x + j) + AHEAD_BYTES, 1);
        prefetch_bytes((uintptr_t)(y + j) + AHEAD_BYTES, 1);
        vec_stream(z + j, operation(constants, (MapOperands){vec_load(x + j), vec_load(y + j)}));
    }
    map_run(operation, constants, x + j, y + j, z + j, count - j);
    finish_streaming();
}

INLINE void map(MapOperation *operation, MapConstants constants, const cenn_plane *a,
                const cenn_plane *b, const cenn_plane *out)
{
    const bool gapless =
        a->stride == cols_of(out) && b->stride == a->stride && out->stride == a->stride;
    const ptrdiff_t rows = gapless ? 1 : rows_of(out),
                    cols = cols_of(out) * (gapless ? rows_of(out) : 1);
    /* In place, the output's lines have been read already, so streaming would save nothing. */
    if (is_worth_streaming(out) && gapless && out->data != a->data && out->data != b->data) {
        stream_run(operation, &constants, a->data, b->data, out->data, cols);
        return;
    }
    const cenn_plane first = *a, second = *b, target = *out; /* no store can alias these copies */
    for (ptrdiff_t i = 0; i < rows; i++)
        map_run(operation, &constants, cell(&first, i, 0), cell(&second, i, 0), cell(&target, i, 0),
                cols);
}

INLINE vec pwl(const MapConstants *constants, MapOperands cells)
{
    return vec_pwl(cells.a, constants->factor);
}

INLINE vec clamp(const MapConstants *constants, MapOperands cells)
{
    (void)constants;
    return vec_clamp(cells.a);
}

INLINE vec other_output(const MapConstants *constants, MapOperands cells)
{
    const vec x = cells.a, one = vec_splat(1), zero = vec_splat(0);
    switch (constants->kind) {
#if CENN_HAVE_SLEEF
    case CENN_ACTIVATION_TANH:
        return SLEEF(tanh)(x);
    case CENN_ACTIVATION_LOGISTIC:
        return vec_div(one, vec_add(one, SLEEF(exp)(vec_sub(zero, x))));
#else
    case CENN_ACTIVATION_TANH:
    case CENN_ACTIVATION_LOGISTIC: /* the public calls refuse these */
#endif
    case CENN_ACTIVATION_PWL: /* has its own loops */
        break;
    case CENN_ACTIVATION_SIGN: /* the second comparison only keeps a NaN */
        return vec_if_less(x, zero, vec_splat(-1), vec_if_less(vec_splat(-1), x, one, x));
    }
    return x;
}

void KERNEL(activate)(cenn_activation activation, const cenn_plane *x, const cenn_plane *y)
{
    const MapConstants constants = {.factor = vec_splat((real)activation.slope),
                                    .kind = activation.kind};
    if (activation.kind != CENN_ACTIVATION_PWL)
        map(other_output, constants, x, x, y);
    else if ((real)activation.slope == 0)
        map(clamp, constants, x, x, y);
    else
        map(pwl, constants, x, x, y);
}

INLINE vec delta(const MapConstants *constants, MapOperands cells)
{
    return vec_delta(constants->kind, constants->factor, cells.a, cells.b);
}

INLINE vec derivative(const MapConstants *constants, MapOperands cells)
{
    return vec_delta(constants->kind, constants->factor, vec_splat(1), cells.b);
}

void KERNEL(activate_backward)(cenn_activation activation, const cenn_plane *grad,
                               const cenn_plane *y, const cenn_plane *out)
{
    const MapConstants constants = {.factor = vec_splat((real)activation.slope),
                                    .kind = activation.kind};
    if (grad)
        map(delta, constants, grad, y, out);
    else
        map(derivative, constants, y, y, out);
}

INLINE vec add_scaled(const MapConstants *constants, MapOperands cells)
{
    return vec_fma(constants->factor, cells.a, cells.b);
}

void KERNEL(update)(double rate, const cenn_plane *gradient, const cenn_plane *base,
                    const cenn_plane *out)
{
    map(add_scaled, (MapConstants){.factor = vec_splat((real)-rate)}, gradient, base, out);
}

INLINE vec affine(const MapConstants *constants, MapOperands cells)
{
    return vec_fma(constants->factor, cells.a, constants->offset);
}

void KERNEL(rescale)(double scale, double offset, const cenn_plane *in, const cenn_plane *out)
{
    const MapConstants constants = {.factor = vec_splat((real)scale),
                                    .offset = vec_splat((real)offset)};
    map(affine, constants, in, in, out);
}

#if CENN_HAVE_SLEEF
INLINE vec normal(const MapConstants *constants, MapOperands cells)
{
    (void)constants;
    return vec_mul(vec_sqrt(vec_mul(vec_splat(-2), SLEEF(log)(cells.a))),
                   SLEEF(cos)(vec_mul(vec_splat(FULL_TURN), cells.b)));
}
#endif

void KERNEL(box_muller)(const cenn_plane *radii, const cenn_plane *turns, const cenn_plane *out)
{
#if CENN_HAVE_SLEEF
    map(normal, (MapConstants){0}, radii, turns, out);
#else
    (void)radii, (void)turns, (void)out;
#endif
}
