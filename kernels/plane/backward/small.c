/*
 * The backward layer on a 16×16 grid. It has the same loops and order of sums as any other size,
 * but all sizes and strides are constants.
 */
#include "kernels/plane/backward/job.h"
#include "kernels/plane/forward/window.h"
#include "kernels/plane/template/pass_loop.h"

/* Stages δ, and returns its sum. The rows above and below are never read, and so are not filled. */
INLINE Sum stage_delta(const Signal *signal, real *delta)
{
    const vec slope = vec_splat((real)signal->activation.slope);
    const real *grad = signal->plane->data, *y_next = signal->outputs->data;
    Sum total = {0};
    UNROLL
    for (ptrdiff_t j = 0; j < SMALL_SIDE; j += LANES) {
        vec column = vec_splat(0);
        UNROLL
        for (ptrdiff_t i = 0; i < SMALL_SIDE; i++) {
            real *row = delta + i * PANEL_STRIDE;
            const vec own = vec_delta(CENN_ACTIVATION_PWL, slope,
                                      loaded_once(vec_load(grad + i * SMALL_SIDE + j)),
                                      vec_load(y_next + i * SMALL_SIDE + j));
            if (j == 0)
                fill_margin(row - MARGIN, vec_splat(0));
            vec_store(row + j, own);
            if (j + LANES == SMALL_SIDE)
                fill_margin(row + SMALL_SIDE, vec_splat(0));
            column = vec_add(column, own);
        }
        total.parts[j / LANES % SUM_VECS] = vec_add(total.parts[j / LANES % SUM_VECS], column);
    }
    return total;
}

/* `corner` is what the first cell sees through the top left tap. */
INLINE void sum_taps(GradientJob *job, int k, const real *corner, int first, int inputs)
{
    const int width = k == 3 ? 3 : 1;
    Sum *sums = job->sums + 1 + (ptrdiff_t)first * k * k;
    KEEP_ROLLED
    for (ptrdiff_t m = 0; m < k; m += width) {
        const TapPass pass = {
            SMALL_SIDE,
            SMALL_SIDE,
            {corner + m},
            PANEL_STRIDE,
            (ptrdiff_t)k * k - 1 - m,
            -k,
            -1,
            .inputs = {{job->templates[first].factor->data, SMALL_SIDE},
                       {job->templates[first + inputs - 1].factor->data, SMALL_SIDE}},
            {sums, sums + (ptrdiff_t)k * k},
            true};
        run_pass((PassForm){k, width, inputs, false, SMALL_SIDE}, &pass);
    }
}

INLINE void run_adjoint(int k, const real *corner, Wanted adjoint)
{
    static const Edges zeros = {.zero_ends = true};
    const WindowBand band = {&zeros, .outside = rows_outside(k / 2, 0, SMALL_SIDE, SMALL_SIDE)};
    const real *last = (const real *)adjoint.factor->data + (k * k - 1);
    const StencilSource source = {last, (uintptr_t)corner, PANEL_STRIDE * sizeof(real)};
    KEEP_ROLLED
    for (ptrdiff_t j = 0; j < SMALL_SIDE; j += LANES) {
        const PlaneBlock block = {SMALL_SIDE, 1, 0, j, LANES};
        vec sums[MAX_BLOCK_VECS];
        fill_block(block, vec_splat(0), sums);
        KEEP_ROLLED
        for (ptrdiff_t m = 0; m < k; m++)
            add_column((WindowLoop){k, SMALL_SIDE, 1, .has_ends = true}, source, &band, last - m,
                       -k, j + m, sums);
        store_block(block, &(cenn_plane){.data = adjoint.gradient->data, .stride = SMALL_SIDE},
                    sums);
    }
}

INLINE void run_small(GradientJob *job, int k)
{
    _Alignas(64) real buffer[(SMALL_SIDE + MAX_DEPTH) * PANEL_STRIDE];
    real *delta = buffer + (ptrdiff_t)(k / 2) * PANEL_STRIDE + MARGIN;
    const real *corner = buffer + MARGIN - k / 2;
    job->sums[0] = stage_delta(&job->delta, delta);
    if (job->template_count == 2 && fits_both_inputs(k == 3 ? 9 : k))
        sum_taps(job, k, corner, 0, 2);
    else
        for (int t = 0; t < opaque(job->template_count); t++)
            sum_taps(job, k, corner, t, 1);
    for (int a = 0; a < opaque(job->adjoint_count); a++)
        run_adjoint(k, corner, job->adjoints[a]);
}

#define DEFINE_SMALL(name, k)            \
    NOINLINE void name(GradientJob *job) \
    {                                    \
        run_small(job, k);               \
    }

DEFINE_SMALL(small_k3, 3)
DEFINE_SMALL(small_k5, 5)
DEFINE_SMALL(small_k7, 7)

void KERNEL(backward_small)(GradientJob *job)
{
    (job->width == 3 ? small_k3 : job->width == 5 ? small_k5 : small_k7)(job);
}
