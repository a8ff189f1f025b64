#include "solvers/packing/ghosts.h"

/* One axis of the layout, with its boundary. */
typedef struct {
    const StripAxis *axis;
    cenn_boundary_kind kind;
    ptrdiff_t lane_step, vector_step; /* lanes between strips, and vectors between cells */
} Direction;

/* Returns the strip nearest to `strip` that holds the row or column `position`. */
static ptrdiff_t nearest_holder(const StripAxis *axis, ptrdiff_t strip, ptrdiff_t position)
{
    while (position < strip_range(axis, strip).from)
        strip--;
    while (position >= strip_range(axis, strip).to)
        strip++;
    return strip;
}

/* Finds or adds the copy between two vectors. All lanes with the same source share one copy. */
static GhostCopy *copy_between(CopyList *list, ptrdiff_t ghost, ptrdiff_t source)
{
    for (size_t c = list->count; c-- > 0 && list->copies[c].ghost == ghost;)
        if (list->copies[c].source == source)
            return &list->copies[c];
    GhostCopy *copy = &list->copies[list->count++];
    memset(copy->words, -1, sizeof copy->words);
    copy->ghost = ghost;
    copy->source = source;
    return copy;
}

/* Plans the copies into row or column `index` of the strips, which lies in their margin. */
static void plan_ghost(const Ghosts *ghosts, Direction d, ptrdiff_t index, CopyList *list)
{
    const StripAxis *axis = d.axis;
    const Strips *strips = ghosts->strips;
    const ptrdiff_t words = (ptrdiff_t)cell_bytes(strips->type) / 4, lanes = strips->lanes;
    for (ptrdiff_t lane = 0; lane < lanes * strips->sheets; lane++) {
        const ptrdiff_t strip = lane / d.lane_step % axis->count;
        const ptrdiff_t position =
            index_showing(d.kind, strip_range(axis, strip).from + index, axis->grid_size);
        if (position < axis->box.from || position >= axis->box.to)
            continue;
        const ptrdiff_t holder = nearest_holder(axis, strip, position);
        const ptrdiff_t source = position - strip_range(axis, holder).from,
                        source_lane = lane + (holder - strip) * d.lane_step;
        GhostCopy *copy = copy_between(list, sheet_offset(strips, lane) + index * d.vector_step,
                                       sheet_offset(strips, source_lane) + source * d.vector_step);
        for (ptrdiff_t w = 0; w < words; w++)
            copy->words[lane % lanes * words + w] = (int32_t)(source_lane % lanes * words + w);
    }
}

static void plan_axis(const Ghosts *ghosts, Direction direction, ptrdiff_t reach, CopyList *list)
{
    list->count = 0;
    if (direction.axis->count == 1 && direction.kind == CENN_BOUNDARY_FIXED)
        return; /* every ghost cell holds the fixed value, so nothing is copied */
    for (ptrdiff_t depth = 0; depth < reach; depth++) {
        plan_ghost(ghosts, direction, -1 - depth, list);
        plan_ghost(ghosts, direction, direction.axis->length + depth, list);
    }
}

void cenn_ghosts_plan_axes(Ghosts *ghosts, const Strips *strips, Reach reach, Boundaries boundaries)
{
    ghosts->strips = strips;
    ghosts->reach = reach;
    ghosts->boundaries = boundaries;
    plan_axis(ghosts, (Direction){&strips->across, boundaries.sides.kind, 1, 1}, reach.cols,
              &ghosts->sides);
    plan_axis(ghosts,
              (Direction){&strips->down, boundaries.ends.kind, strips->across.count,
                          strips->shape.stride},
              reach.rows, &ghosts->ends);
}

/*
 * Sets one lane's cells in `part`, a box in the grid's coordinates. It takes their values from
 * `grid`, or uses `value` if that is NULL.
 */
static void set_lane(const Ghosts *ghosts, ptrdiff_t lane, Box part, const cenn_plane *grid,
                     double value, void *packed)
{
    const Strips *strips = ghosts->strips;
    const Box own = lane_box(strips, lane);
    const Box cells = {shifted(part.rows, -own.rows.from), shifted(part.cols, -own.cols.from)};
    if (is_empty(cells))
        return;
    const cenn_plane numbers =
        packed_numbers(strips, vectors_after(strips, packed, sheet_offset(strips, lane)), cells);
    const Boundaries edge = ghosts->boundaries;
    const size_t lanes = (size_t)strips->lanes, first = (size_t)lane % lanes;
    for (size_t i = 0; i < numbers.rows; i++) {
        for (size_t n = first; !grid && n < numbers.cols; n += lanes)
            set_value(&numbers, i, n, value);
        for (ptrdiff_t j = 0; grid && j < length_of(cells.cols); j++) {
            const ptrdiff_t p = index_showing(edge.ends.kind, part.rows.from + (ptrdiff_t)i,
                                              strips->down.grid_size),
                            q = index_showing(edge.sides.kind, part.cols.from + j,
                                              strips->across.grid_size);
            if (p >= 0 && q >= 0)
                set_value(&numbers, i, (size_t)j * lanes + first,
                          value_at(grid, (size_t)p, (size_t)q));
        }
    }
}

/*
 * Sets the ghost cells that lie outside `inner`: from `grid`, or to the boundary's value if NULL.
 */
static void set_outside(const Ghosts *ghosts, Box inner, const cenn_plane *grid, void *packed)
{
    for (ptrdiff_t lane = 0; lane < ghosts->strips->lanes * ghosts->strips->sheets; lane++) {
        const Box own = lane_box(ghosts->strips, lane);
        const Range rows = widened(own.rows, ghosts->reach.rows),
                    cols = widened(own.cols, ghosts->reach.cols),
                    between = common(cols, inner.cols);
        const Box parts[] = {{{rows.from, inner.rows.from}, between},
                             {{inner.rows.to, rows.to}, between},
                             {rows, {cols.from, inner.cols.from}},
                             {rows, {inner.cols.to, cols.to}}};
        for (size_t p = 0; p < sizeof parts / sizeof *parts; p++)
            set_lane(ghosts, lane, parts[p], grid,
                     (p < 2 ? ghosts->boundaries.ends : ghosts->boundaries.sides).value, packed);
    }
}

static Box grid_box(const Strips *strips)
{
    return (Box){{0, strips->down.grid_size}, {0, strips->across.grid_size}};
}

void cenn_ghosts_fill(const Ghosts *ghosts, void *packed)
{
    const bool ends = ghosts->boundaries.ends.kind == CENN_BOUNDARY_FIXED,
               sides = ghosts->boundaries.sides.kind == CENN_BOUNDARY_FIXED;
    const Box grid = grid_box(ghosts->strips);
    const Box unfixed = {widened(grid.rows, ends ? 0 : CENN_MAX_K),
                         widened(grid.cols, sides ? 0 : CENN_MAX_K)};
    if (ends || sides)
        set_outside(ghosts, unfixed, NULL, packed);
}

void cenn_ghosts_hold(const Ghosts *ghosts, const cenn_plane *grid, void *packed)
{
    const Box box = {ghosts->strips->down.box, ghosts->strips->across.box};
    if (!holds(box, grid_box(ghosts->strips)))
        set_outside(ghosts, box, grid, packed);
    cenn_ghosts_fill(ghosts, packed);
}

/* Sets `count` runs of `length` vectors to `value`. A run has at most 2 · CENN_MAX_K vectors. */
static void set_runs(const Strips *strips, void *first, ptrdiff_t count, ptrdiff_t length,
                     ptrdiff_t stride, double value)
{
    static const double zeros[(size_t)2 * CENN_MAX_K * MAX_VECTOR_BYTES / sizeof(double)];
    const cenn_plane out = {first, strips->type, (size_t)count, (size_t)(length * strips->lanes),
                            stride * strips->lanes};
    strips->kernels->rescale(0, value,
                             &(cenn_plane){(void *)zeros, out.type, out.rows, out.cols, 0}, &out);
}

void cenn_ghosts_set_all(const Strips *strips, double value, void *packed)
{
    const Shape s = strips->shape;
    const ptrdiff_t lead = leading_vectors(strips);
    if (!lead)
        return;
    set_runs(strips, plane_memory(strips, packed), lead, 1, 1, value);
    if (s.rows > 1)
        set_runs(strips, vectors_after(strips, packed, s.cols), s.rows - 1, s.stride - s.cols,
                 s.stride, value);
    set_runs(strips, packed_at(strips, packed, s.rows - 1, s.cols), lead, 1, 1, value);
}

void cenn_ghosts_take_all(const Strips *strips, const void *source, void *packed)
{
    const Shape s = strips->shape;
    const ptrdiff_t lead = leading_vectors(strips), bytes = packed_vector_bytes(strips);
    /* The ghost cells fill the gaps before the first row, between the rows, and after the last. */
    for (ptrdiff_t i = 0; i <= s.rows; i++) {
        const ptrdiff_t from = i ? (i - 1) * s.stride + s.cols : -lead,
                        to = i < s.rows ? i * s.stride : from + lead;
        memcpy((char *)packed + from * bytes, (const char *)source + from * bytes,
               (size_t)((to - from) * bytes));
    }
}

static void add_lane(const Strips *strips, ptrdiff_t lane, Box from, Box to, void *packed)
{
    const void *sheet = vectors_after(strips, packed, sheet_offset(strips, lane));
    const cenn_plane terms = packed_numbers(strips, sheet, from),
                     sums = packed_numbers(strips, sheet, to);
    for (size_t i = 0; i < sums.rows; i++)
        for (size_t n = (size_t)(lane % strips->lanes); n < sums.cols; n += (size_t)strips->lanes)
            set_value(&sums, i, n, value_at(&sums, i, n) + value_at(&terms, i, n));
}

/* Adds a row or column of cells to the edge, in the lanes whose strips touch that edge. */
static void fold_line(const Strips *strips, bool down, bool at_start, Box line, Box edge,
                      void *packed)
{
    const StripAxis *axis = down ? &strips->down : &strips->across;
    const ptrdiff_t across = strips->across.count, others = strip_count(strips) / axis->count;
    if (axis->count == 1) { /* every lane touches the edge */
        for (ptrdiff_t s = 0; s < strips->sheets; s++) {
            const void *sheet = planes_after(strips, packed, s);
            const cenn_plane terms = packed_numbers(strips, sheet, line),
                             sums = packed_numbers(strips, sheet, edge);
            add_plane(strips->kernels, &terms, &sums);
        }
        return;
    }
    /* Strips may overlap, so several of them may hold the edge. */
    for (ptrdiff_t inwards = 0; inwards < axis->count; inwards++) {
        const ptrdiff_t strip = at_start ? inwards : axis->count - 1 - inwards;
        const Range own = strip_range(axis, strip);
        if (at_start ? own.from > 0 : own.to < axis->grid_size)
            return;
        for (ptrdiff_t other = 0; other < others; other++)
            add_lane(strips, down ? strip * across + other : other * across + strip, line, edge,
                     packed);
    }
}

/* The columns go first. That moves the corners into the rows above and below, which follow. */
void cenn_ghosts_fold(const Strips *strips, Reach depth, void *packed)
{
    const ptrdiff_t rows = strips->shape.rows, cols = strips->shape.cols;
    const Range tall = widened((Range){0, rows}, depth.rows), wide = {0, cols};
    for (ptrdiff_t j = -depth.cols; j < cols + depth.cols; j = j == -1 ? cols : j + 1) {
        const ptrdiff_t edge = clamp_index(j, 0, cols - 1);
        if (j != edge)
            fold_line(strips, false, j < 0, (Box){tall, {j, j + 1}}, (Box){tall, {edge, edge + 1}},
                      packed);
    }
    for (ptrdiff_t i = -depth.rows; i < rows + depth.rows; i = i == -1 ? rows : i + 1) {
        const ptrdiff_t edge = clamp_index(i, 0, rows - 1);
        if (i != edge)
            fold_line(strips, true, i < 0, (Box){{i, i + 1}, wide}, (Box){{edge, edge + 1}, wide},
                      packed);
    }
}

void cenn_ghosts_clear_overlaps(const Ghosts *ghosts, void *packed)
{
    const Strips *strips = ghosts->strips;
    const ptrdiff_t across = strips->across.count;
    if (!strips_overlap(&strips->down) && !strips_overlap(&strips->across))
        return;
    for (ptrdiff_t lane = 1; lane < strip_count(strips); lane++) {
        const Box own = lane_box(strips, lane);
        if (lane >= across)
            set_lane(ghosts, lane,
                     (Box){common(own.rows, lane_box(strips, lane - across).rows), own.cols}, NULL,
                     0, packed);
        if (lane % across)
            set_lane(ghosts, lane,
                     (Box){own.rows, common(own.cols, lane_box(strips, lane - 1).cols)}, NULL, 0,
                     packed);
    }
}
