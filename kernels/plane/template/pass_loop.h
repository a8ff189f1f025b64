/* The loop of a pass. See pass.h for what it computes, and tiles.h for the order of its sums. */
#ifndef CENN_KERNELS_PLANE_TEMPLATE_PASS_LOOP_H
#define CENN_KERNELS_PLANE_TEMPLATE_PASS_LOOP_H

#include "kernels/plane/core/block.h"
#include "kernels/plane/template/pass.h"
#include "kernels/plane/template/stage.h"

enum {
    STACK_ROWS = 4
};

/* The parameters that are constants in each copy of the loop. */
typedef struct {
    int depth, width; /* of the taps */
    int inputs;       /* the number of inputs whose tap gradients are summed */
    bool correlates;
    /* If not 0, the grid has exactly this many rows, and taps that look beyond are skipped. */
    int known_rows;
} PassForm;

typedef struct {
    vec weights[MAX_PASS_WIDTH * MAX_PASS_DEPTH], sums[2][MAX_PASS_WIDTH * MAX_PASS_DEPTH];
} PassRegisters;

/* Where a pass is in each of its planes. */
typedef struct {
    RowWalk seen, inputs[2], start, out;
    ptrdiff_t columns[MAX_PASS_WIDTH]; /* bytes from what the first column of taps sees */
    bool from_zero;
} PassPlace;

/* How many rows to take together. They share their loads, but each needs registers of its own. */
INLINE int shared_rows(PassForm form)
{
    const int taps = form.depth * form.width, each = form.inputs + form.correlates;
    const int spare = REGISTERS - 1 - taps * form.inputs - form.depth * form.correlates;
    if (!form.correlates)
        return spare >= 4 * each ? 4 : spare >= 2 * each ? 2 : 1;
    return REGISTERS >= 32 && form.width == 1 ? 4 : 1;
}

/* Applies the taps to a stack: one vector in each of `rows` rows, from `top` rows below `at`. */
INLINE void pass_stack(PassForm form, PassRegisters *r, PassPlace *at, int top, int rows,
                       ptrdiff_t count)
{
    vec inputs[STACK_ROWS][2], out[STACK_ROWS];
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (int t = 0; t < form.inputs; t++)
            inputs[i][t] =
                loaded_once(vec_load_some((const real *)walk_to(&at->inputs[t], top + i), count));
        out[i] = form.correlates && !at->from_zero
                     ? vec_load((const real *)walk_to(&at->start, top + i))
                     : vec_splat(0);
    }
    UNROLL
    for (int m = 0; m < form.width; m++) {
        RowWalk walk = {at->seen.base + (uintptr_t)at->columns[m], at->seen.step,
                        at->seen.constant};
        UNROLL
        for (int row = 0; row < rows + form.depth - 1; row++) {
            vec seen = vec_load((const real *)walk_to(&walk, row));
            if (form.known_rows &&
                (unsigned)(top + row - form.depth / 2) >= (unsigned)form.known_rows)
                continue;
            if (count < LANES && form.inputs) /* what lies past the row could be a NaN */
                seen = vec_keep_first(seen, count);
            UNROLL
            for (int i = 0; i < rows; i++) {
                const int tap = m * form.depth + row - i;
                if (row < i || row - i >= form.depth)
                    continue;
                if (form.correlates)
                    out[i] = vec_accumulate_any(out[i], seen, r->weights[tap]);
                UNROLL
                for (int t = 0; t < form.inputs; t++)
                    r->sums[t][tap] = vec_accumulate(r->sums[t][tap], inputs[i][t], seen);
            }
        }
    }
    at->seen.base += (uintptr_t)(rows * at->seen.step);
    HIDE_VALUE(at->seen.base); /* or the compiler keeps loads for the next stack, and spills them */
    UNROLL
    for (int i = 0; i < rows * form.correlates; i++)
        vec_store_some((real *)walk_to(&at->out, top + i), count, out[i]);
}

INLINE RowWalk walk_in(StridedRows rows, ptrdiff_t j, bool constant)
{
    return (RowWalk){(uintptr_t)(rows.first + j), rows.stride * (ptrdiff_t)sizeof(real), constant};
}

/* Returns the place at column j of the first row. In a panel, `seen` has a constant stride. */
INLINE PassPlace place_at(PassForm form, const TapPass *p, ptrdiff_t j, bool in_panel)
{
    PassPlace at = {.seen = walk_in((StridedRows){p->seen[0], in_panel ? PANEL_STRIDE : p->stride},
                                    j, in_panel)};
    UNROLL
    for (int m = 0; m < form.width; m++)
        at.columns[m] = (in_panel ? m : p->seen[m] - p->seen[0]) * (ptrdiff_t)sizeof(real);
    UNROLL
    for (int t = 0; t < form.inputs; t++)
        at.inputs[t] = walk_in(p->inputs[t], j, form.known_rows);
    at.from_zero = form.inputs && form.width > 1;
    if (form.correlates) {
        at.start = walk_in(p->start, j, false);
        at.out = walk_in(p->out, j, false);
    }
    return at;
}

INLINE void move_on(RowWalk *walk, int rows, ptrdiff_t cells)
{
    walk->base += (uintptr_t)(rows * walk->step) + (uintptr_t)cells * sizeof(real);
    HIDE_VALUE(walk->base); /* or every row gets a pointer of its own, on the stack */
}

INLINE void move_place(PassForm form, PassPlace *at, int rows, ptrdiff_t cells)
{
    move_on(&at->seen, rows, cells);
    UNROLL
    for (int t = 0; t < form.inputs; t++) {
        move_on(&at->inputs[t], rows, cells);
        if (rows)
            HIDE_VALUE(at->inputs[t].step);
    }
    if (form.correlates && !at->from_zero)
        move_on(&at->start, rows, cells);
    if (form.correlates)
        move_on(&at->out, rows, cells);
    if (form.correlates && rows) {
        HIDE_VALUE(at->start.step);
        HIDE_VALUE(at->out.step);
    }
}

/* Applies the taps to one vector in each of `rows` rows. */
INLINE void pass_column(PassForm form, PassRegisters *r, PassPlace at, int rows, ptrdiff_t count)
{
    const int together = (int)min_index(shared_rows(form), rows);
    UNROLL
    for (int top = 0; top < rows; top += together)
        pass_stack(form, r, &at, top, together, count);
}

/* Prefetches one stack's worth of bytes from each plane that this pass is responsible for. */
INLINE void fetch_ahead(PassForm form, uintptr_t *ahead)
{
    const size_t bytes = STACK_ROWS * sizeof(vec);
    const int planes = planes_fetched(form.depth, form.width, form.inputs);
    UNROLL
    for (int n = 0; n < planes; n++) {
        if (n == planes - 1 && !ahead[n])
            break;
        prefetch_bytes(ahead[n], bytes);
        ahead[n] += bytes;
    }
}

/* Applies the taps to one vector in every row of a panel. `count` of its lanes are in the grid. */
INLINE void pass_strip(PassForm form, PassRegisters *r, const TapPass *p, ptrdiff_t j,
                       ptrdiff_t count)
{
    PassPlace at = place_at(form, p, j, true);
    if (form.known_rows) {
        pass_column(form, r, at, form.known_rows, LANES);
        return;
    }
    uintptr_t *ahead = p->ahead;
    ptrdiff_t left = p->rows;
    KEEP_ROLLED
    for (; left >= STACK_ROWS; left -= STACK_ROWS) {
        if (ahead)
            fetch_ahead(form, ahead);
        pass_column(form, r, at, STACK_ROWS, count);
        move_place(form, &at, STACK_ROWS, 0);
    }
    KEEP_ROLLED
    for (; left > 0; left--) {
        pass_column(form, r, at, 1, count);
        move_place(form, &at, 1, 0);
    }
}

/* Applies the taps to the vectors from column `from` on, which lie `step` cells apart. */
INLINE void pass_vectors(PassForm form, PassRegisters *r, const TapPass *p, ptrdiff_t from,
                         ptrdiff_t step)
{
    const ptrdiff_t cols = p->cols, rest = cols & (LANES - 1);
    ptrdiff_t j = from;
    if (!form.known_rows && p->rows == 1) {
        PassPlace at = place_at(form, p, from, false);
        KEEP_ROLLED
        for (; j < cols - rest; j += step) {
            pass_column(form, r, at, 1, LANES);
            move_place(form, &at, 0, step);
        }
        if (j < cols)
            pass_column(form, r, at, 1, rest);
        return;
    }
    KEEP_ROLLED
    for (; j < cols - rest; j += step) {
        if (!form.known_rows)
            HIDE_VALUE(p); /* or the compiler loads its fields early, and spills them */
        pass_strip(form, r, p, j, LANES);
    }
    if (j < cols)
        pass_strip(form, r, p, j, rest);
}

INLINE ptrdiff_t tap_index(PassForm form, const TapPass *p, int tap)
{
    if (form.width > 1 && form.inputs) /* only a backward pass has sums; it turns the template */
        return 8 - tap % 3 * 3 - tap / 3;
    return p->tap + tap % form.depth * p->down + tap / form.depth * p->across;
}

/* A Sum has 64 bytes of lanes. With narrower vectors, its parts are computed one by one. */
INLINE void run_pass(PassForm form, const TapPass *restrict p)
{
    const int taps = form.depth * form.width, parts = form.inputs ? SUM_VECS : 1;
    PassRegisters r;
    UNROLL
    for (int tap = 0; tap < taps * form.correlates; tap++)
        r.weights[tap] = vec_splat(p->weights[tap_index(form, p, tap)]);
    KEEP_ROLLED
    for (ptrdiff_t part = 0; part < parts; part++) {
        UNROLL
        for (int s = 0; s < taps * form.inputs; s++)
            r.sums[s / taps][s % taps] =
                p->fresh ? vec_splat(0)
                         : p->sums[s / taps][tap_index(form, p, s % taps)].parts[part];
        pass_vectors(form, &r, p, part * LANES, (ptrdiff_t)parts * LANES);
        UNROLL
        for (int s = 0; s < taps * form.inputs; s++)
            p->sums[s / taps][tap_index(form, p, s % taps)].parts[part] =
                r.sums[s / taps][s % taps];
    }
}

#endif
