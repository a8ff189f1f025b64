/* The definition of the kernels that work cell by cell. */
#include "kernels/cells.h"
#include "kernels/scalar/activation.h"

#if CENN_HAVE_SLEEF
#if HAVE_FMA && !defined(FP_FAST_FMA)
#define FP_FAST_FMA 1 /* sleef.h tests this macro, which clang does not define */
#endif
#include <sleef.h>
/* Only the finz functions match the vector ones bit for bit. They need FMA, and on x86 AVX2 too. */
#if HAVE_FMA && (defined(__AVX2__) || !defined(__x86_64__))
#define SLEEF(name) BY_TYPE(Sleef_finz_##name##f1_u10purecfma, Sleef_finz_##name##d1_u10purecfma)
#else
#define SLEEF(name) BY_TYPE(Sleef_cinz_##name##f1_u10purec, Sleef_cinz_##name##d1_u10purec)
#endif
#endif

static real output_of(cenn_activation activation, real x)
{
    switch (activation.kind) {
    case CENN_ACTIVATION_SIGN:
        return x < 0 ? -1 : x >= 0 ? 1 : x;
#if CENN_HAVE_SLEEF
    case CENN_ACTIVATION_TANH:
        return SLEEF(tanh)(x);
    case CENN_ACTIVATION_LOGISTIC:
        return 1 / (1 + SLEEF(exp)(0 - x));
#else
    case CENN_ACTIVATION_TANH:
    case CENN_ACTIVATION_LOGISTIC: /* the public calls refuse these */
#endif
    case CENN_ACTIVATION_PWL:
        break;
    }
    return piecewise_linear((real)activation.slope, x);
}

void KERNEL(activate)(cenn_activation activation, const cenn_plane *x, const cenn_plane *y)
{
    for (ptrdiff_t i = 0; i < rows_of(y); i++)
        for (ptrdiff_t j = 0; j < cols_of(y); j++)
            *cell(y, i, j) = output_of(activation, *cell(x, i, j));
}

void KERNEL(activate_backward)(cenn_activation activation, const cenn_plane *grad,
                               const cenn_plane *y, const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, i, j) = delta_of(activation, grad ? *cell(grad, i, j) : 1, *cell(y, i, j));
}

void KERNEL(update)(double rate, const cenn_plane *gradient, const cenn_plane *base,
                    const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, i, j) = multiply_add((real)-rate, *cell(gradient, i, j), *cell(base, i, j));
}

void KERNEL(rescale)(double scale, double offset, const cenn_plane *in, const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, i, j) = multiply_add((real)scale, *cell(in, i, j), (real)offset);
}

void KERNEL(box_muller)(const cenn_plane *radii, const cenn_plane *turns, const cenn_plane *out)
{
#if CENN_HAVE_SLEEF
    for (ptrdiff_t i = 0; i < rows_of(out); i++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, i, j) = BY_TYPE(sqrtf, sqrt)(-2 * SLEEF(log)(*cell(radii, i, j))) *
                               SLEEF(cos)(FULL_TURN * *cell(turns, i, j));
#else
    (void)radii, (void)turns, (void)out;
#endif
}
