/* The scenario takes one lane. The others hold NaN, which shows if anything crosses over. */
#include "tests/kernels/packed.h"
#include "tests/support/test.h"

typedef struct {
    const Scenario *scenario;
    ptrdiff_t lanes, lane;
    size_t count;
    Guarded memory[8];
} OneLane;

static OneLane start_lane(const Kernels *k, const Scenario *s)
{
    return (OneLane){s, k->lanes, (ptrdiff_t)s->variety / 4 % k->lanes, .count = 0};
}

static void end_lane(OneLane *p)
{
    while (p->count)
        REQUIRE(guarded_destroy(&p->memory[--p->count]), "%s: wrote outside a packed plane",
                p->scenario->description);
}

/* The stride is that of a grid with `margin` ghost cells all around. */
static void *into_lane(OneLane *p, cenn_plane grid, ptrdiff_t margin)
{
    if (!grid.data)
        return NULL;
    const ptrdiff_t rows = (ptrdiff_t)grid.rows, cols = (ptrdiff_t)grid.cols;
    const ptrdiff_t width = (cols + 2 * margin) * p->lanes;
    const cenn_boundary boundary = p->scenario->layer.boundary;
    Guarded *memory = &p->memory[p->count++];
    *memory = guarded_create(
        (cenn_plane){NULL, grid.type, (size_t)(rows + 2 * margin), (size_t)width, width},
        (Placement){.at_end = p->scenario->memory[Y].placement.at_end});
    EACH_CELL (&memory->plane, i, n) {
        const ptrdiff_t row = index_showing(boundary.kind, i - margin, rows),
                        col = index_showing(boundary.kind, n / p->lanes - margin, cols);
        const double value = row < 0 || col < 0 ? boundary.value : get_cell(&grid, row, col);
        set_cell(&memory->plane, i, n, n % p->lanes == p->lane ? value : NAN);
    }
    return bytes_at(&memory->plane, margin, margin * p->lanes);
}

static void out_of_lane(const OneLane *p, void *packed, ptrdiff_t stride, cenn_plane grid)
{
    const cenn_plane numbers = {packed, grid.type, grid.rows, 0, stride * p->lanes};
    EACH_CELL (&grid, i, j)
        set_cell(&grid, i, j, get_cell(&numbers, i, j * p->lanes + p->lane));
}

static Shape shape_of(const Scenario *s)
{
    const cenn_plane grid = lane_corner(s, Y);
    return (Shape){(ptrdiff_t)grid.rows, (ptrdiff_t)grid.cols,
                   (ptrdiff_t)(grid.cols + s->planes[A].rows - 1)};
}

void run_packed_layer(const Kernels *k, Scenario *s)
{
    OneLane p = start_lane(k, s);
    const ptrdiff_t size = (ptrdiff_t)s->planes[A].rows, r = size / 2;
    const bool per_lane = s->choices[0];
    union {
        float f32;
        double f64;
    } number;
    const cenn_plane bias = {s->choices[2] ? &number : NULL, s->planes[Y].type, 1, 1, 1};
    if (bias.data)
        set_cell(&bias, 0, 0, s->layer.bias);
    const PackedLayer layer = {shape_of(s),
                               size,
                               {{per_lane ? into_lane(&p, s->layer.b, 0) : s->layer.b.data,
                                 into_lane(&p, lane_corner(s, U), r), 1},
                                {per_lane ? into_lane(&p, s->layer.a, 0) : s->layer.a.data,
                                 into_lane(&p, lane_corner(s, Y), r), 1}},
                               per_lane ? into_lane(&p, bias, 0) : bias.data,
                               .channels = 1,
                               .per_lane = per_lane,
                               .adjoint = !s->choices[1],
                               .result = (LayerResult)(s->variety % 4),
                               .slope = s->layer.activation.slope,
                               .outputs = into_lane(&p, lane_corner(s, Y_NEXT), r),
                               .zero_ghosts = is_zero_boundary(s->layer.boundary) && s->choices[3]};
    void *out = into_lane(&p, lane_corner(s, OUT), r);
    k->packed_layer(&layer, out);
    out_of_lane(&p, out, layer.shape.stride, lane_corner(s, OUT));
    end_lane(&p);
}

void run_packed_tap_sums(const Kernels *k, Scenario *s)
{
    OneLane p = start_lane(k, s);
    const ptrdiff_t size = (ptrdiff_t)s->planes[A].rows;
    void *sums = into_lane(&p, s->planes[GRAD_A], 0),
         *total = s->choices[0] ? into_lane(&p, corner_of(s, Y, 1, 1), 0) : NULL;
    k->packed_tap_sums(&(TapSums){shape_of(s), size, into_lane(&p, lane_corner(s, GRAD), size / 2),
                                  into_lane(&p, lane_corner(s, Y), size / 2), 1, 1, .sums = sums,
                                  .totals = total});
    out_of_lane(&p, sums, size, s->planes[GRAD_A]);
    if (total)
        s->result = get_cell(&(cenn_plane){total, s->planes[Y].type, 1, 1, 1}, 0, p.lane);
    end_lane(&p);
}

/* The template is A, and the outputs are Y. */
static EulerStep euler_step_of(OneLane *p, const Scenario *s)
{
    const cenn_plane y = euler_corner(s, Y);
    const ptrdiff_t size = (ptrdiff_t)s->planes[A].rows, cols = (ptrdiff_t)y.cols;
    return (EulerStep){{(ptrdiff_t)y.rows, cols, cols + size - 1},
                       size,
                       into_lane(p, s->planes[A], 0),
                       into_lane(p, y, size / 2),
                       s->factor,
                       s->layer.activation.slope,
                       .full_range = !s->choices[0],
                       .upwards = s->choices[1]};
}

/* The drive is U, the state is OUT, and the next outputs are SECOND_OUT. */
void run_euler_forward(const Kernels *k, Scenario *s)
{
    OneLane p = start_lane(k, s);
    const EulerStep step = euler_step_of(&p, s);
    const cenn_plane state = euler_corner(s, OUT), outputs = euler_corner(s, SECOND_OUT);
    void *x = into_lane(&p, state, step.k / 2), *y_next = into_lane(&p, outputs, step.k / 2);
    k->euler_forward(&step, into_lane(&p, euler_corner(s, U), step.k / 2), x, y_next);
    out_of_lane(&p, x, step.shape.stride, state);
    out_of_lane(&p, y_next, step.shape.stride, outputs);
    end_lane(&p);
}

/*
 * The earlier gradient is OUT, and the sum of gradients is SECOND_OUT. Every row's tap sums start
 * as GRAD_A, which then takes the last row's. The rows may also share them.
 */
void run_euler_backward(const Kernels *k, Scenario *s)
{
    OneLane p = start_lane(k, s);
    const EulerStep step = euler_step_of(&p, s);
    const cenn_plane earlier = euler_corner(s, OUT), total = euler_corner(s, SECOND_OUT);
    const ptrdiff_t r = step.k / 2, taps = step.k * step.k;
    const cenn_plane sums = {s->planes[GRAD_A].data, total.type, total.rows, (size_t)taps, 0};
    const EulerGradients g = {into_lane(&p, euler_corner(s, GRAD), r), into_lane(&p, earlier, r),
                              into_lane(&p, total, r), into_lane(&p, sums, 0),
                              s->choices[2] ? taps : 0};
    k->euler_backward(&step, &g);
    out_of_lane(&p, g.earlier, step.shape.stride, earlier);
    out_of_lane(&p, g.grad_sum, step.shape.stride, total);
    out_of_lane(&p, g.tap_sums, g.sums_spacing, sums);
    end_lane(&p);
}
