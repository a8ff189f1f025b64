/*
 * One step of a layer with any terms. A block of vectors keeps its sums in registers through all
 * taps of all terms, so a layer takes one pass over memory however many terms it has.
 */
#include "kernels/packed/result.h"

enum {
    BLOCK_VECTORS = REGISTERS / 4
};

#define VALUE(number) BY_TYPE((number).f32, (number).f64)

/* `count` vectors, `spacing` numbers apart. The first lies `at` numbers into its plane. */
typedef struct {
    int count;
    ptrdiff_t at, spacing, stride;
    const real *start, *x; /* the state before the first step, and before the present one */
    vec sums[BLOCK_VECTORS];
} TermBlock;

/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define EACH_VECTOR(block, c) \
    UNROLL                    \
    for (int c = 0; c < (block)->count; c++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Hides an address. The compiler would otherwise keep an offset on the stack for each vector. */
INLINE real *hidden(const real *vectors)
{
    HIDE_VALUE(vectors);
    return (real *)vectors;
}

/* Returns the block's first vector in a plane. A term on the state reads its latest values. */
INLINE const real *first_of(const TermBlock *b, const real *plane)
{
    return hidden((plane == b->start ? b->x : plane) + b->at);
}

INLINE vec load_signal(const real *vector, bool clamped)
{
    const vec v = vec_load(vector);
    return clamped ? vec_saturate(v) : v;
}

/* `own` is the block's first vector in the neighbour's plane. */
INLINE const real *seen_through(const TermBlock *b, const real *own, const TermTap *tap)
{
    return hidden(own + tap->down * b->stride + (ptrdiff_t)tap->across * LANES);
}

INLINE void load_centres(const TermBlock *b, TermSignal centre, vec centres[])
{
    const real *vectors = centre.plane ? first_of(b, centre.plane) : NULL;
    EACH_VECTOR(b, c)
    centres[c] = vectors ? vec_load(vectors + c * b->spacing) : vec_splat(0);
    if (centre.clamped) {
        EACH_VECTOR(b, c)
        centres[c] = vec_saturate(centres[c]);
    }
}

INLINE void add_linear(TermBlock *b, const PackedTerm *term, const real *own, bool clamped)
{
    for (const TermTap *tap = term->taps, *end = tap + term->tap_count; tap < end; tap++) {
        const real *seen = seen_through(b, own, tap);
        const vec weight = vec_splat(VALUE(tap->weight));
        EACH_VECTOR(b, c)
        b->sums[c] =
            vec_accumulate(b->sums[c], weight, load_signal(seen + c * b->spacing, clamped));
    }
}

INLINE void add_above(TermBlock *b, const PackedTerm *term, const real *own, bool clamped,
                      const vec centres[])
{
    for (const TermTap *tap = term->taps, *end = tap + term->tap_count; tap < end; tap++) {
        const real *seen = seen_through(b, own, tap);
        const vec weight = vec_splat(VALUE(tap->weight));
        EACH_VECTOR(b, c)
        b->sums[c] = vec_add_if_less(b->sums[c], weight, centres[c],
                                     load_signal(seen + c * b->spacing, clamped));
    }
}

INLINE vec line_at(const Piece *piece, vec v)
{
    return vec_fma(vec_splat(VALUE(piece->slope)), v, vec_splat(VALUE(piece->intercept)));
}

INLINE void apply_function(const TermBlock *b, const PackedTerm *term, const vec v[], vec f[])
{
    EACH_VECTOR(b, c)
    f[c] = line_at(term->pieces, v[c]);
    for (const Piece *p = term->pieces + 1; p < term->pieces + term->piece_count; p++) {
        EACH_VECTOR(b, c)
        f[c] = vec_if_less(vec_splat(VALUE(p->from)), v[c], line_at(p, v[c]), f[c]);
    }
    if (term->times_v) {
        EACH_VECTOR(b, c)
        f[c] = vec_mul(f[c], v[c]);
    }
}

INLINE void add_pieces(TermBlock *b, const PackedTerm *term, const real *own, bool clamped,
                       const vec centres[])
{
    for (size_t t = 0; t < term->tap_count; t++) {
        const real *seen = seen_through(b, own, &term->taps[t]);
        vec v[BLOCK_VECTORS], f[BLOCK_VECTORS];
        EACH_VECTOR(b, c)
        v[c] = vec_sub(load_signal(seen + c * b->spacing, clamped), centres[c]);
        apply_function(b, term, v, f);
        if (term->maps) {
            const real *map =
                hidden((const real *)term->maps + (ptrdiff_t)t * term->map_spacing * LANES + b->at);
            EACH_VECTOR(b, c)
            f[c] = vec_mul(f[c], vec_load(map + c * b->spacing));
        }
        for (size_t n = 0; n < term->factor_count; n++) {
            load_centres(b, term->factors[n], v);
            EACH_VECTOR(b, c)
            f[c] = vec_mul(f[c], v[c]);
        }
        const vec weight = vec_splat((real)term->share * VALUE(term->taps[t].weight));
        EACH_VECTOR(b, c)
        b->sums[c] = vec_accumulate(b->sums[c], weight, f[c]);
    }
}

INLINE void add_term(TermBlock *b, const PackedTerm *term, bool clamped)
{
    const real *own = first_of(b, term->neighbour.plane);
    if (term->form == FORM_LINEAR) {
        add_linear(b, term, own, clamped);
        return;
    }
    vec centres[BLOCK_VECTORS];
    load_centres(b, term->centre, centres);
    if (term->form == FORM_ABOVE)
        add_above(b, term, own, clamped, centres);
    else
        add_pieces(b, term, own, clamped, centres);
}

INLINE vec over_tau(const TermSum *layer, ptrdiff_t at, vec rate)
{
    return layer->taus ? vec_div(rate, vec_load((const real *)layer->taus + at)) : rate;
}

/* The slow, general case, which handles frozen cells, a map of τ and the full-range model. */
INLINE vec unusual_result(MotionOperands o, const TermSum *layer, ptrdiff_t at, vec sum)
{
    o.step = over_tau(layer, at, o.step);
    const vec zero = vec_splat(0), result = result_at(&o, at, sum), x = vec_load(o.x + at);
    if (o.result != MOTION_DERIVATIVE)
        return layer->full_range ? unless_frozen(&o, at, vec_clamp(result), x) : result;
    const vec dxdt = vec_mul(over_tau(layer, at, vec_splat((real)layer->rate)), result);
    if (!layer->full_range)
        return dxdt;
    return vec_if_less(vec_abs(x), vec_splat(1), dxdt,
                       vec_if_less(zero, vec_mul(x, dxdt), zero, dxdt));
}

INLINE void run_block(const MotionOperands *o, const TermSum *layer, vec bias, TermBlock b)
{
    if (o->drive) {
        const real *drive = hidden(o->drive + b.at);
        EACH_VECTOR(&b, c)
        b.sums[c] = vec_load(drive + c * b.spacing);
    } else {
        EACH_VECTOR(&b, c)
        b.sums[c] = bias;
    }
    for (const PackedTerm *term = layer->terms; term < layer->terms + layer->count; term++) {
        if (term->neighbour.clamped)
            add_term(&b, term, true);
        else
            add_term(&b, term, false);
    }
    real *out = hidden(o->out + b.at);
    const bool usual = !o->frozen && !layer->full_range && !layer->taus;
    if (o->result == MOTION_EULER && usual) {
        const MotionOperands euler = {hidden(b.x + b.at), NULL, NULL, NULL, o->step, MOTION_EULER};
        EACH_VECTOR(&b, c)
        vec_store(out + c * b.spacing, result_at(&euler, c * b.spacing, b.sums[c]));
        return;
    }
    if (o->result == MOTION_SUM && usual) {
        EACH_VECTOR(&b, c)
        vec_store(out + c * b.spacing, b.sums[c]);
        return;
    }
    const MotionOperands now = {b.x, NULL, o->frozen, NULL, o->step, o->result};
    vec spilled[BLOCK_VECTORS];
    EACH_VECTOR(&b, c)
    spilled[c] = b.sums[c];
    KEEP_ROLLED
    for (int c = 0; c < b.count; c++)
        vec_store(out + c * b.spacing,
                  unusual_result(now, layer, b.at + c * b.spacing, spilled[c]));
}

/*
 * Whether these are repeated Euler steps of a rank-order filter, in which a cell weighs its own
 * output and counts the inputs that are above its state.
 */
INLINE bool is_rank_order(const MotionOperands *o, const TermSum *layer)
{
    const PackedTerm *own = layer->terms, *count = own + 1;
    return layer->repeats && layer->count == 2 && o->result == MOTION_EULER && !o->drive &&
           !o->frozen && !layer->full_range && !layer->taus && own->form == FORM_LINEAR &&
           own->neighbour.plane == o->x && own->neighbour.clamped && own->tap_count == 1 &&
           count->form == FORM_ABOVE && count->centre.plane == o->x && !count->centre.clamped &&
           count->neighbour.plane != o->x && !count->neighbour.clamped;
}

/* A rank-order step is so short that it pays to keep the state in registers between steps. */
INLINE void repeat_rank_order(const MotionOperands *o, const TermSum *layer, vec bias, TermBlock b)
{
    const PackedTerm *count = layer->terms + 1;
    const vec weight = vec_splat(VALUE(layer->terms->taps->weight));
    const real *inputs = first_of(&b, count->neighbour.plane);
    vec x[BLOCK_VECTORS];
    load_centres(&b, count->centre, x);
    for (int step = 0; step <= layer->repeats; step++) {
        EACH_VECTOR(&b, c)
        b.sums[c] = vec_fma(weight, vec_saturate(x[c]), bias);
        add_above(&b, count, inputs, false, x);
        EACH_VECTOR(&b, c)
        x[c] = vec_fma(o->step, vec_sub(b.sums[c], x[c]), x[c]);
    }
    EACH_VECTOR(&b, c)
    vec_store(o->out + b.at + c * b.spacing, x[c]);
}

/*
 * A block is `rows` × `cols` vectors, and one of the two is 1. The last block of a row or column is
 * moved back to fit, and so computes some vectors again.
 */
INLINE void run_blocks(const Motion *motion, TermSum layer, MotionResult result, int rows, int cols)
{
    const Shape shape = motion->shape;
    const ptrdiff_t stride = shape.stride * LANES;
    MotionOperands o = operands_of(motion, result);
    o.step = vec_splat((real)(motion->step * layer.rate));
    const vec bias = vec_splat((real)layer.bias);
    const bool ranks = is_rank_order(&o, &layer);
    for (ptrdiff_t i = 0; i < shape.rows; i += rows) {
        for (ptrdiff_t j = 0; j < shape.cols; j += cols) {
            const ptrdiff_t at =
                min_index(i, shape.rows - rows) * stride + min_index(j, shape.cols - cols) * LANES;
            TermBlock block = {rows * cols, at, rows > 1 ? stride : LANES, stride, o.x, .x = o.x};
            if (ranks) {
                repeat_rank_order(&o, &layer, bias, block);
                continue;
            }
            KEEP_ROLLED
            for (int step = 0; step <= layer.repeats; step++, block.x = o.out)
                run_block(&o, &layer, bias, block);
        }
    }
}

void KERNEL(packed_terms)(const Motion *motion, const TermSum *layer, MotionResult result)
{
    if (motion->shape.cols >= BLOCK_VECTORS)
        run_blocks(motion, *layer, result, 1, BLOCK_VECTORS);
    else if (motion->shape.rows >= BLOCK_VECTORS)
        run_blocks(motion, *layer, result, BLOCK_VECTORS, 1);
    else
        run_blocks(motion, *layer, result, 1, 1);
}
