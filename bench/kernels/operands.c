#include "bench/kernels/operands.h"

#include <stdlib.h>

#include "dispatch/runtime/os.h"
#include "solvers/random.h"
#include "solvers/views.h"

enum {
    LINE = 64,
    HUGE_PAGE = 2 << 20,
    /* Arrays of a power-of-two size would otherwise all start in the same cache set. */
    STAGGER = 5 * LINE,
    RANDOM_ROWS = 37, /* later rows repeat these, which is much quicker to set up */
    KEPT = 8
};

typedef struct {
    cenn_plane shape;
    char *memory;
    int filled;
} Grids;

static void fill(const cenn_plane *plane, double scale, Random random)
{
    memset(plane->data, 0, plane->rows * (size_t)plane->stride * cell_bytes(plane->type));
    for (size_t i = 0; i < plane->rows; i++) {
        const cenn_plane row = row_of(plane, i);
        if (i >= RANDOM_ROWS)
            copy_cells(&row, plane, (ptrdiff_t)i % RANDOM_ROWS, 0);
        for (size_t j = 0; i < RANDOM_ROWS && j < plane->cols; j++)
            set_value(plane, i, j, scale * random_signed(&random));
    }
}

static size_t spacing_of(const cenn_plane *shape)
{
    return (size_t)round_up((ptrdiff_t)(shape->rows * cell_bytes(shape->type)) * shape->stride,
                            LINE) +
           STAGGER;
}

/* On huge pages, cache sets are the same from run to run. */
static Grids allocate_grids(cenn_plane shape)
{
    const size_t bytes =
        (size_t)round_up((ptrdiff_t)(STAGGER + MAX_GRIDS * spacing_of(&shape)), HUGE_PAGE);
    const Grids grids = {shape, aligned_alloc(HUGE_PAGE, bytes), 0};
    if (grids.memory)
        cenn_os_prefer_huge_pages(grids.memory, bytes);
    return grids;
}

/* Setting up a large grid takes longer than timing it, so the last few are kept. */
static Grids *kept_grids(cenn_plane shape)
{
    static Grids kept[KEPT];
    static size_t count;
    for (Grids *g = kept; g < kept + KEPT; g++)
        if (g->memory && g->shape.type == shape.type && g->shape.rows == shape.rows &&
            g->shape.cols == shape.cols && g->shape.stride == shape.stride)
            return g;
    Grids *oldest = &kept[count++ % KEPT];
    free(oldest->memory);
    *oldest = allocate_grids(shape);
    return oldest;
}

const char *stencil_fault(const Problem *problem, bool has_template)
{
    if (has_template ? problem->k % 2 == 0 || problem->k > CENN_MAX_K : problem->k != 0)
        return has_template ? "it takes an odd K up to 15" : "it has no template, and takes no K";
    return problem->rows ? NULL : "it needs a size, as ROWSxCOLS";
}

bool operands_create(Operands *o, const Problem *problem, bool shared)
{
    const size_t k = problem->k, cols = problem->cols, batch = problem->batch ? problem->batch : 1;
    const cenn_plane shape = {NULL, problem->type, batch * problem->rows, cols,
                              problem->padded ? round_up((ptrdiff_t)cols + 1, 16)
                                              : (ptrdiff_t)(cols + problem->gap)};
    Grids own = shared ? (Grids){0} : allocate_grids(shape),
          *grids = shared ? kept_grids(shape) : &own;
    *o = (Operands){problem->variant->kernels[problem->type], problem->grids, batch,
                    .layer = {.bias = 0.1, .activation.slope = 0.01, .boundary = problem->boundary},
                    .own_memory = own.memory};
    if (!grids->memory)
        return false;

    cenn_plane *planes[MAX_GRIDS] = {&o->y, &o->out, &o->u, &o->grad, &o->y_next};
    for (int g = 0; g < problem->grids; g++) {
        *planes[g] = shape;
        planes[g]->data = grids->memory + STAGGER + (size_t)g * spacing_of(&shape);
        if (g >= grids->filled) {
            memset((char *)planes[g]->data - STAGGER, 0, spacing_of(&shape));
            fill(planes[g], 1, random_stream(0, 0, (uint64_t)grids->filled++));
        }
        planes[g]->rows = problem->rows;
    }
    cenn_plane *templates[] = {&o->layer.a, &o->layer.b, &o->gradients.a, &o->gradients.b};
    for (size_t t = 0; t < 4; t++) {
        *templates[t] = (cenn_plane){o->taps[t], problem->type, k, k, (ptrdiff_t)k};
        fill(templates[t], 1.0 / (double)k, random_stream(0, 1, t));
    }
    o->gradients.y = o->out;
    return true;
}

void operands_destroy(Operands *operands)
{
    free(operands->own_memory);
}

cenn_plane whole_batch(const Operands *operands, cenn_plane first)
{
    first.rows *= operands->batch;
    return first;
}

static void move_down(Operands *o, ptrdiff_t grids)
{
    cenn_plane *planes[MAX_GRIDS] = {&o->y, &o->out, &o->u, &o->grad, &o->y_next};
    for (int g = 0; g < o->grids; g++)
        planes[g]->data = bytes_at(planes[g], grids * (ptrdiff_t)o->y.rows, 0);
    o->gradients.y = o->out;
}

void run_batch(void *batch, size_t calls)
{
    const GridByGrid *b = batch;
    const ptrdiff_t count = (ptrdiff_t)b->operands->batch;
    if (count == 1)
        b->run(b->operands, calls);
    while (count > 1 && calls--) {
        for (ptrdiff_t n = 0; n < count; n++) {
            move_down(b->operands, n ? -1 : count - 1);
            b->run(b->operands, 1);
        }
    }
}
