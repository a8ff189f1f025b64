#include "bench/operands.h"

#include <stdlib.h>
#include <string.h>

#include "dispatch/checks.h"
#include "dispatch/os.h"
#include "kernels/integers.h"
#include "solvers/random.h"

enum {
    LINE = 64,
    PAGE = 4096,
    GRIDS = 5,
    TEMPLATES = 4,
    /* Arrays of a power-of-two size would otherwise all start in the same cache set. */
    STAGGER = 5 * LINE
};

static size_t bytes_for(size_t cells, cenn_type type)
{
    return (size_t)round_up((ptrdiff_t)(cells * cell_bytes(type)), LINE) + STAGGER;
}

static cenn_plane take_plane(char **memory, cenn_plane plane, double scale, Random *random)
{
    plane.data = *memory;
    *memory += bytes_for(plane.rows * (size_t)plane.stride, plane.type);
    for (size_t i = 0; i < plane.rows; i++) {
        for (size_t j = 0; j < plane.cols; j++) {
            const size_t at = i * (size_t)plane.stride + j;
            if (plane.type == CENN_F32)
                ((float *)plane.data)[at] = (float)(scale * random_signed(random));
            else
                ((double *)plane.data)[at] = scale * random_signed(random);
        }
    }
    return plane;
}

bool operands_create(Operands *operands, const Problem *problem)
{
    const size_t k = problem->k, cols = problem->cols;
    const size_t stride = problem->padded ? padded_stride(cols, k) : cols;
    const size_t bytes = STAGGER + GRIDS * bytes_for(problem->rows * stride, problem->type) +
                         TEMPLATES * bytes_for(k * k, problem->type);
    *operands = (Operands){.kernels = problem->variant->kernels[problem->type],
                           .layer = {.bias = 0.1, .activation.slope = 0.01},
                           .memory = aligned_alloc(PAGE, (size_t)round_up((ptrdiff_t)bytes, PAGE))};
    if (!operands->memory)
        return false;
    if (bytes >= 4 << 20) /* as NumPy does */
        cenn_os_prefer_huge_pages(operands->memory, bytes);
    char *next = (char *)memset(operands->memory, 0, bytes) + STAGGER;
    Random random = {0};

    const cenn_plane grid = {NULL, problem->type, problem->rows, cols, (ptrdiff_t)stride};
    cenn_plane *grids[GRIDS] = {&operands->y, &operands->u, &operands->out, &operands->y_next,
                                &operands->grad};
    for (int g = 0; g < GRIDS; g++)
        *grids[g] = take_plane(&next, grid, 1, &random);

    const cenn_plane square = {NULL, problem->type, k, k, (ptrdiff_t)k};
    cenn_plane *templates[TEMPLATES] = {&operands->layer.a, &operands->layer.b,
                                        &operands->gradients.a, &operands->gradients.b};
    for (int t = 0; t < TEMPLATES; t++)
        *templates[t] = take_plane(&next, square, 1.0 / (double)k, &random);
    operands->gradients.y = operands->out;
    return true;
}

void operands_destroy(Operands *operands)
{
    free(operands->memory);
}
