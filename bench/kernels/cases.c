/* Kernels go through the public API where they have one, so their checks are timed too. */
#include "bench/kernels/cases.h"

#include <cenn/dynamics.h>

#include "bench/kernels/packed.h"
#include "kernels/fpmode.h"
#include "solvers/views.h"

enum {
    PRODUCT_DEPTH = 16,
    UNCOUPLED_STEPS = 32,
    ALL_INPUTS = GRID_Y | GRID_U | GRID_GRAD | GRID_Y_NEXT
};

enum {
    ONLY_READS,
    WRITES
};

#define CASE(id, read, written, call, ...)            \
    static void run_##id(void *context, size_t calls) \
    {                                                 \
        Operands *o = context;                        \
        while (calls--)                               \
            call;                                     \
    }                                                 \
    static const Case case_##id = {                   \
        .name = #id, .run = run_##id, .reads = (read), .writes = (written), __VA_ARGS__};

/* A refused call would otherwise pass for a fast one. */
static inline void must(cenn_status status)
{
    if (status)
        __builtin_trap();
}

static inline cenn_status backward(Operands *o, cenn_gradients *wanted)
{
    return cenn_layer_backward(&o->layer, &o->grad, &o->y_next, &o->y, &o->u, wanted);
}

/* Taps so small that their products are denormal, as in the depths of a saturated network. */
static void forward_decayed(Operands *o, bool flushed)
{
    const FpMode mode = flushed ? cenn_fpmode_enter() : 0;
    const cenn_layer layer = {.a = o->gradients.a};
    o->kernels->rescale(o->y.type == CENN_F32 ? 1e-38 : 1e-308, 0, &o->layer.a, &layer.a);
    o->kernels->layer_forward(&layer, &layer.boundary, &o->y, NULL, &o->out);
    if (flushed)
        cenn_fpmode_restore(mode);
}

/* A matrix product as a committee has it, with an inner size of PRODUCT_DEPTH. */
static void multiply(Operands *o)
{
    const ptrdiff_t depth =
        min_index(PRODUCT_DEPTH, min_index((ptrdiff_t)o->y.rows, (ptrdiff_t)o->y.cols));
    const cenn_plane a = view_of(&o->y, (Box){{0, (ptrdiff_t)o->y.rows}, {0, depth}});
    const cenn_plane b = view_of(&o->y, (Box){{0, depth}, {0, (ptrdiff_t)o->y.cols}});
    o->kernels->product(&a, &b, &o->out);
}

static void add_each_row(Operands *o)
{
    for (size_t i = 0; i < o->y.rows; i++) {
        const cenn_plane out = row_of(&o->out, i);
        o->kernels->add_rows(&o->y, 1, &i, &(double){1e-6}, &out);
    }
}

enum {
    SPARE_WORDS = MAX_PROBLEM_CELLS / 8
};

/* Room for the longest row as bytes, and then for the largest grid as bits. */
static uint64_t spare_bits[SPARE_WORDS + MAX_PROBLEM_CELLS / 64];

static void take_signs(Operands *o)
{
    for (size_t i = 0; i < o->y.rows; i++) {
        const cenn_plane row = row_of(&o->y, i);
        o->kernels->sign_bits(&row, 1, spare_bits);
    }
}

static void pack_bits(Operands *o)
{
    const cenn_picture y = cenn_picture_of(o->y);
    o->kernels->to_bits(&y, spare_bits, 0);
}

static void unpack_bits(Operands *o)
{
    const cenn_picture out = cenn_picture_of(o->out);
    o->kernels->from_bits(spare_bits, 0, &out);
}

/* The AND of nine taps, as erosion has. */
static void apply_bit_rule(Operands *o)
{
    BitRule rule = {.tap_count = 9, .root = NODE_TRUE + 9};
    for (int t = 0; t < rule.tap_count; t++) {
        rule.taps[t] = (RuleTap){spare_bits + t / 3, t % 3, NODE_TRUE + t + 2};
        rule.nodes[NODE_TRUE + t + 1] = (RuleNode){NODE_FALSE, (uint8_t)(NODE_TRUE + t)};
    }
    const ptrdiff_t blocks = (ptrdiff_t)(o->y.rows * o->y.cols - 1) / 64 / RULE_BLOCK + 1;
    o->kernels->bit_rule(&rule, blocks * RULE_BLOCK, spare_bits + SPARE_WORDS);
}

/* A level takes less room than a cell, so a grid's memory can stand for a picture. */
static cenn_picture as_levels(const cenn_plane *plane)
{
    return (cenn_picture){plane->data, CENN_PIXEL_U8, plane->rows, plane->cols, plane->stride};
}

static void read_levels(Operands *o)
{
    const cenn_picture levels = as_levels(&o->y);
    o->kernels->from_levels(&levels, &o->out);
}

static void write_levels(Operands *o)
{
    o->kernels->to_levels(&o->y,
                          &(cenn_picture){spare_bits, CENN_PIXEL_U8, o->y.rows, o->y.cols, 0});
}

static void take_medians(Operands *o)
{
    for (size_t i = 0; i < o->y.rows; i++) {
        const void *rows[9];
        for (size_t r = 0; r < 9; r++)
            rows[r] = row_of(&o->y, i + r < o->y.rows ? i + r : i).data;
        const cenn_plane out = row_of(&o->out, i);
        o->kernels->order_statistic(rows, 9, 4, &out);
    }
}

static void draw_normal(Operands *o)
{
    o->kernels->rescale(0.49, 0.5, &o->y, &o->out);
    o->kernels->box_muller(&o->out, &o->y, &o->out);
}

static void copy_all_ghosts(const Packing *p)
{
    ghosts_copy_sides(&p->ghosts, p->rows, p->motion.out);
    ghosts_copy_ends(&p->ghosts, p->motion.out);
}

static void step_with_mask(const Operands *o)
{
    Motion motion = o->packing->motion;
    motion.frozen = motion.drive;
    o->kernels->packed_linear(&motion, MOTION_EULER);
}

static void packed_layer(const Operands *o)
{
    const Motion *m = &o->packing->motion;
    o->kernels->packed_layer(&(PackedLayer){m->shape,
                                            (ptrdiff_t)m->a->rows,
                                            {{m->a->data, m->drive, 1}, {m->a->data, m->x, 1}},
                                            .channels = 1,
                                            .result = LAYER_OUTPUT,
                                            .slope = o->layer.activation.slope},
                             m->out);
}

static void packed_tap_sums(const Operands *o)
{
    _Alignas(
        MAX_VECTOR_BYTES) double sums[CENN_MAX_K * CENN_MAX_K][MAX_VECTOR_BYTES / sizeof(double)];
    const Motion *m = &o->packing->motion;
    o->kernels->packed_tap_sums(
        &(TapSums){m->shape, (ptrdiff_t)m->a->rows, m->drive, m->x, 1, 1, .sums = sums});
}

/* An Euler step under one term, which has three taps on the cell's own output. */
static void step_by_terms(const Operands *o)
{
    const Motion *motion = &o->packing->motion;
    const Number weight = o->y.type == CENN_F32 ? (Number){.f32 = 0.25F} : (Number){.f64 = 0.25};
    const TermTap taps[] = {{weight, 0, 0}, {weight, 0, 0}, {weight, 0, 0}};
    const PackedTerm term = {FORM_LINEAR, taps, .tap_count = 3, .neighbour = {motion->x, true}};
    o->kernels->packed_terms(motion, &(TermSum){&term, 1, 0, 1, false, 0, NULL}, MOTION_EULER);
}

/* A step of length 0 leaves the state as it is, however often it is taken. */
static EulerStep idle_step(const Packing *p)
{
    const Motion *m = &p->motion;
    return (EulerStep){m->shape, (ptrdiff_t)m->a->rows, p->taps, .y = m->x};
}

static void step_forward(const Operands *o)
{
    const Packing *p = o->packing;
    const EulerStep step = idle_step(p);
    o->kernels->euler_forward(&step, p->motion.drive, p->spare, p->motion.out);
}

static void step_backward(const Operands *o)
{
    const Packing *p = o->packing;
    const EulerStep step = idle_step(p);
    o->kernels->euler_backward(
        &step, &(EulerGradients){p->motion.drive, p->motion.out, p->spare, p->tap_sums, 0});
}

static void mark_changes(const Operands *o)
{
    const Motion *m = &o->packing->motion;
    LaneSet *rows = o->packing->changes;
    o->kernels->mark_changes(m->shape, m->x, m->out, rows, rows + m->shape.rows);
}

static void find_top_speed(const Operands *o)
{
    const Motion *m = &o->packing->motion;
    o->kernels->top_speed(m->shape, m->step, m->x, m->out);
}

static void find_top_error(const Operands *o)
{
    const Motion *m = &o->packing->motion;
    o->kernels->top_error(m->shape, 1e-3, 1e-6, m->x, m->out);
}

#define BATCHED(id, call)                                     \
    static void run_batched_##id(void *context, size_t calls) \
    {                                                         \
        Operands *o = context;                                \
        while (calls--)                                       \
            must(call);                                       \
    }
#define ALL(plane)                        \
    (cenn_batch[])                        \
    {                                     \
        cenn_batch_of(o->plane, o->batch) \
    }

BATCHED(correlate, cenn_batch_correlate(o->pool, &o->layer.a, o->layer.boundary, ALL(y), ALL(out)))
BATCHED(evolve,
        cenn_batch_derivative(o->pool, &o->layer.a, o->layer.boundary, ALL(y), ALL(u), ALL(out)))
BATCHED(layer_forward, cenn_batch_layer_forward(o->pool, &o->layer, ALL(y), ALL(u), ALL(out)))
BATCHED(layer_backward,
        cenn_batch_layer_backward(o->pool, &o->layer, ALL(grad), ALL(y_next), ALL(y), ALL(u),
                                  &(cenn_batch_gradients){*ALL(out), .a = o->gradients.a,
                                                          o->gradients.b}))

CASE(correlate, GRID_Y, WRITES,
     must(cenn_correlate(&o->layer.a, o->layer.boundary, &o->y, &o->out)), .flops_per_tap = 2,
     .batched = run_batched_correlate)
CASE(activate, GRID_Y, WRITES, must(cenn_activate(o->layer.activation, &o->y, &o->out)),
     .flops_per_cell = 3)
CASE(activate_backward, GRID_Y | GRID_U, WRITES,
     must(cenn_activate_backward(o->layer.activation, &o->u, &o->y, &o->out)), .flops_per_cell = 1)
CASE(layer_forward, GRID_Y | GRID_U, WRITES,
     must(cenn_layer_forward(&o->layer, &o->y, &o->u, &o->out)), .flops_per_tap = 4,
     .batched = run_batched_layer_forward)
CASE(layer_backward, ALL_INPUTS, WRITES, must(backward(o, &o->gradients)), .flops_per_tap = 6,
     .batched = run_batched_layer_backward)
CASE(mean, GRID_Y, ONLY_READS, must(cenn_mean(&o->y, &(double){0})), .flops_per_cell = 1)
CASE(largest, GRID_Y, ONLY_READS, o->kernels->largest(&o->y), .flops_per_cell = 1)
CASE(evolve, GRID_Y | GRID_U, WRITES,
     must(cenn_derivative(&o->layer.a, o->layer.boundary, &o->y, &o->u, &o->out)),
     .flops_per_tap = 2, .batched = run_batched_evolve)
CASE(update, GRID_Y | GRID_OUT, WRITES, must(cenn_update(1e-6, &o->y, &o->out)),
     .flops_per_cell = 2)
CASE(rescale, GRID_Y, WRITES, o->kernels->rescale(0.5, 0.5, &o->y, &o->out), .flops_per_cell = 2)
CASE(dot, GRID_Y | GRID_OUT, ONLY_READS, o->kernels->dot(&o->y, &o->out), .flops_per_cell = 2)
CASE(product, 0, WRITES, multiply(o), .flops_per_cell = 2 * PRODUCT_DEPTH)
CASE(add_rows, GRID_Y | GRID_OUT, WRITES, add_each_row(o), .flops_per_cell = 2)
CASE(sign_bits, GRID_Y, ONLY_READS, take_signs(o), .flops_per_cell = 1)
CASE(box_muller, GRID_Y, WRITES, draw_normal(o), .flops_per_cell = 1)
CASE(to_bits, GRID_Y, ONLY_READS, pack_bits(o), .flops_per_cell = 1)
CASE(from_bits, 0, WRITES, unpack_bits(o), .flops_per_cell = 1)
CASE(bit_rule, 0, ONLY_READS, apply_bit_rule(o), .flops_per_cell = 1)
CASE(from_levels, 0, WRITES, read_levels(o), .flops_per_cell = 1)
CASE(to_levels, GRID_Y, ONLY_READS, write_levels(o), .flops_per_cell = 3)
CASE(order_statistic, GRID_Y, WRITES, take_medians(o), .flops_per_cell = 1)
CASE(pack, GRID_Y, WRITES,
     cenn_strips_pack(&o->packing->strips, o->packing->rows, &o->y, o->packing->motion.out),
     .flops_per_cell = 1, .packed = true)
CASE(unpack, GRID_Y, WRITES,
     cenn_strips_unpack(&o->packing->strips, o->packing->rows, o->packing->motion.x, &o->out),
     .flops_per_cell = 1, .packed = true)
CASE(copy_ghosts, 0, ONLY_READS, copy_all_ghosts(o->packing), .flops_per_tap = 2, .packed = true)
CASE(packed_layer, GRID_Y | GRID_U, WRITES, packed_layer(o), .flops_per_tap = 4, .packed = true)
CASE(packed_tap_sums, GRID_Y | GRID_OUT, ONLY_READS, packed_tap_sums(o), .flops_per_tap = 2,
     .packed = true)
CASE(packed_evolve, GRID_Y | GRID_U, WRITES,
     o->kernels->packed_linear(&o->packing->motion, MOTION_EULER), .flops_per_tap = 2,
     .packed = true)
CASE(packed_terms, GRID_Y | GRID_U, WRITES, step_by_terms(o), .flops_per_cell = 9, .packed = true)
CASE(uncoupled_steps, GRID_Y | GRID_U, WRITES,
     o->kernels->uncoupled_steps(&o->packing->motion, CENN_METHOD_EULER, UNCOUPLED_STEPS),
     .flops_per_cell = 4 * UNCOUPLED_STEPS, .packed = true)
CASE(euler_forward, GRID_Y | GRID_U | GRID_GRAD, WRITES, step_forward(o), .flops_per_tap = 2,
     .packed = true)
CASE(euler_backward, GRID_Y | GRID_U | GRID_GRAD, WRITES, step_backward(o), .flops_per_tap = 4,
     .packed = true)
CASE(mark_changes, GRID_Y | GRID_OUT, ONLY_READS, mark_changes(o), .flops_per_cell = 1,
     .packed = true)
CASE(top_speed, GRID_Y | GRID_OUT, WRITES, find_top_speed(o), .flops_per_cell = 2, .packed = true)
CASE(top_error, GRID_Y | GRID_OUT, ONLY_READS, find_top_error(o), .flops_per_cell = 4,
     .packed = true)

CASE(freeze, GRID_Y | GRID_U, WRITES, step_with_mask(o), .flops_per_cell = 4, .packed = true)
CASE(layer_forward_padded, GRID_Y | GRID_U, WRITES, run_layer_forward(o, 1), .flops_per_tap = 4,
     .padded = true)
CASE(layer_backward_padded, ALL_INPUTS, WRITES, run_layer_backward(o, 1), .flops_per_tap = 6,
     .padded = true)
CASE(backward_recursion, GRID_GRAD | GRID_Y_NEXT, WRITES,
     must(backward(o, &(cenn_gradients){.y = o->out})), .flops_per_tap = 2)
CASE(template_gradients, ALL_INPUTS, ONLY_READS,
     must(backward(o, &(cenn_gradients){.a = o->gradients.a, .b = o->gradients.b})),
     .flops_per_tap = 4)
CASE(triad, GRID_Y | GRID_U, WRITES, o->kernels->update(0.5, &o->y, &o->u, &o->out),
     .flops_per_cell = 2)
CASE(denormals_kept, GRID_Y, WRITES, forward_decayed(o, false), .flops_per_tap = 2)
CASE(denormals_flushed, GRID_Y, WRITES, forward_decayed(o, true), .flops_per_tap = 2)

/* Stored profiles know two of the kernels by other names than the table's. */
#define case_derivative case_evolve
#define case_packed_linear case_packed_evolve

/* A table entry without a case does not compile. */
#define X(result, name, parameters) &case_##name,
static const Case *const cases[] = {
    CENN_KERNELS(X) & case_layer_forward_padded,
    &case_layer_backward_padded,
    &case_freeze,
    &case_backward_recursion,
    &case_template_gradients,
    &case_triad,
    &case_denormals_kept,
    &case_denormals_flushed,
    NULL,
};

const Case *case_at(size_t index)
{
    return cases[index];
}
