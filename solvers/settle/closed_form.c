/*
 * Uncoupled cells, on pictures with any greys. With the drive w = B ⋆ u + z and the centre tap a,
 * each cell follows dx/dt = −x + a·y + w on its own.
 *
 *     a < 1   It is drawn to y = clamp(w / (1 − a)), wherever it starts.
 *     a ≥ 1   It runs to the colour of its push, (a − 1)·y(0) + w, and never slows on the way.
 *
 * A tie is a cell whose push is too weak for the outcome to be sure. The few ties are gathered into
 * a row, and simulated.
 */
#include "solvers/settle/chain.h"

enum {
    MAX_TIES = 1024,
    /* This many time constants shrink a distance of 2 to a quarter of an 8-bit level. */
    DECAY_TIMES = 7
};

enum {
    INPUT,
    DRIVE,
    START,
    PUSH,
    BUFFER_COUNT
};

static const cenn_activation clamp = {CENN_ACTIVATION_PWL, 0};

typedef struct {
    Chain *chain;
    const SimpleNetwork *network;
    cenn_plane buffers[BUFFER_COUNT];
} UncoupledStage;

typedef struct {
    double margin, weakest_other;
    size_t count;
    size_t places[MAX_TIES];       /* row · cols + column */
    double cells[2][MAX_TIES + 1]; /* room for the two planes below, of either type */
    cenn_plane state, drive;
} TiedCells;

static cenn_plane top_of(const cenn_plane *buffer, Range rows)
{
    return plane_rows(buffer, (Range){0, length_of(rows)});
}

/* The band is correlated together with its neighbouring rows, whose own results are not used. */
static cenn_plane drive_of(const UncoupledStage *cells, Range rows)
{
    const Chain *chain = cells->chain;
    const SimpleNetwork *n = cells->network;
    const Range around = widened(rows, n->b.reach);
    const cenn_plane sums = top_of(&cells->buffers[DRIVE], around);
    if (n->b.count) {
        const cenn_plane u = cenn_view_rows(chain, &chain->input, around, n->boundaries.ends,
                                            &cells->buffers[INPUT]);
        chain->kernels->correlate(&n->simulation->b, n->bias,
                                  &(Boundaries){{0}, n->boundaries.sides}, &u, &sums);
    } else {
        cenn_fill_cells(&sums, n->bias);
    }
    const cenn_plane drive = plane_rows(&sums, shifted(rows, -around.from));
    if (n->simulation->bias_map.data) {
        const cenn_plane map = plane_rows(&n->simulation->bias_map, rows);
        chain->kernels->update(-1, &map, &drive, &drive);
    }
    return drive;
}

static cenn_plane start_of(const UncoupledStage *cells, Range rows)
{
    const ChainSource start = source_of(cells->chain, cells->network->start);
    return cenn_view_rows(cells->chain, &start, rows, (cenn_boundary){0}, &cells->buffers[START]);
}

/*
 * The time bounds assume that cells start within ±1. Without a deadline, any finite start will do.
 */
static bool can_start_from(const SimpleNetwork *n, double largest)
{
    return isinf(n->deadline) ? isfinite(largest) : largest <= 1;
}

static bool draw_cells(const UncoupledStage *cells)
{
    Chain *chain = cells->chain;
    const SimpleNetwork *n = cells->network;
    const double rate = 1 - n->centre, level = 1.0 / 256;
    if (n->step * rate > 1 || fmax(n->simulation->tolerance, n->rounding) > rate * level ||
        rate * n->deadline < DECAY_TIMES)
        return false;
    const cenn_picture result = cenn_result_picture(chain);
    if (!result.data)
        return false;
    for (Range rows = cenn_band_at(chain, 0); length_of(rows) > 0;
         rows = cenn_band_at(chain, rows.to)) {
        const cenn_plane drive = drive_of(cells, rows);
        if (!is_finite_plane(&drive))
            return false;
        if (!starts_at_value(n)) {
            const cenn_plane start = start_of(cells, rows);
            if (!can_start_from(n, chain->kernels->largest(&start)))
                return false;
        }
        const cenn_plane y = cenn_begin_rows(&result, rows, &cells->buffers[PUSH]);
        chain->kernels->rescale(1 / rate, 0, &drive, &drive);
        chain->kernels->activate(clamp, &drive, &y);
        cenn_finish_rows(chain, &result, rows, &y);
    }
    chain->input = (ChainSource){.picture = result};
    return true;
}

/* Returns the cells' pushes. The plane has no data if can_start_from refuses their start. */
static cenn_plane push_of(const UncoupledStage *cells, Range rows, const cenn_plane *drive)
{
    const Kernels *kernels = cells->chain->kernels;
    const SimpleNetwork *n = cells->network;
    const cenn_plane push = top_of(&cells->buffers[PUSH], rows);
    if (starts_at_value(n)) {
        const double own = (n->centre - 1) * fmax(-1, fmin(n->start.value, 1));
        if (own == 0)
            return *drive;
        kernels->rescale(1, own, drive, &push);
        return push;
    }
    const ChainSource source = source_of(cells->chain, n->start);
    const cenn_plane start = start_of(cells, rows);
    const bool bounded = source.bits || holds_bytes(&source.picture);
    const double largest = bounded ? 1 : kernels->largest(&start);
    if (!can_start_from(n, largest))
        return (cenn_plane)CENN_NO_PLANE;
    if (largest > 1)
        kernels->activate(clamp, &start, &push);
    kernels->update(1 - n->centre, largest > 1 ? &push : &start, drive, &push);
    return push;
}

/* Also keeps track of the weakest push that is not a tie. */
static bool is_tie(TiedCells *ties, double push)
{
    if (push >= ties->margin && push < ties->weakest_other)
        ties->weakest_other = push;
    return push < ties->margin;
}

/* Returns false if there are too many ties. */
static bool gather_ties(const UncoupledStage *cells, Range rows, const cenn_plane *drive,
                        const cenn_plane *push, TiedCells *ties)
{
    const Chain *chain = cells->chain;
    const cenn_plane start = start_of(cells, rows);
    for (size_t i = 0; i < push->rows; i++) {
        /* Converting a row to bits again is the quickest way to see that it has no ties. */
        const cenn_picture row = cenn_picture_of(row_of(push, i));
        uint64_t *bits = chain->bits.state + (rows.from + (ptrdiff_t)i) * chain->bits.pitch;
        if (!is_tie(ties, chain->kernels->to_bits(&row, bits, 0).least))
            continue;
        for (size_t j = 0; j < push->cols; j++) {
            if (!is_tie(ties, fabs(value_at(push, i, j))))
                continue;
            if (ties->count == MAX_TIES)
                return false;
            set_value(&ties->state, 0, ties->count, value_at(&start, i, j));
            set_value(&ties->drive, 0, ties->count, value_at(drive, i, j));
            ties->places[ties->count++] = ((size_t)rows.from + i) * push->cols + j;
        }
    }
    return true;
}

/*
 * Simulates the ties, and leaves their outputs in `ties->state`. How far they get depends on when
 * the whole picture would count as settled, so the slowest other cell is simulated with them.
 * Returns false if that does not determine the result.
 */
static bool integrate_ties(const UncoupledStage *cells, TiedCells *ties)
{
    const SimpleNetwork *n = cells->network;
    const cenn_plane *grid = &cells->chain->grid;
    /* With a = 1 the weakest push is the last to finish only if all cells start from 0. */
    if (n->centre == 1 && n->simulation->time == CENN_UNTIL_SETTLED &&
        !(starts_at_value(n) && n->start.value == 0))
        return false;
    double tap;
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.a = (cenn_plane){&tap, grid->type, 1, 1, 1};
    set_value(&s.a, 0, 0, n->centre);
    set_value(&ties->state, 0, ties->count, 0);
    set_value(&ties->drive, 0, ties->count, isinf(ties->weakest_other) ? 0 : ties->weakest_other);
    ties->state.cols = ties->drive.cols = ties->count + 1;
    s.bias_map = ties->drive;
    s.method = n->simulation->method;
    s.step = n->step;
    s.time = n->simulation->time;
    s.max_time = cenn_time_allowed(n->simulation, s.time, grid);
    s.tolerance = n->simulation->tolerance;
    cenn_simulation_outcome outcome;
    if (cenn_simulate(&s, NULL, &ties->state, &outcome))
        return false;
    cells->chain->kernels->activate(clamp, &ties->state, &ties->state);
    return outcome.settled || s.time != CENN_UNTIL_SETTLED;
}

/* The result stays in bits unless one of the ties has ended grey. */
static bool pass_on(const UncoupledStage *cells, const TiedCells *ties)
{
    Chain *chain = cells->chain;
    const BitPlanes *bits = &chain->bits;
    const size_t cols = chain->grid.cols;
    bool grey = false;
    for (size_t t = 0; t < ties->count; t++) {
        const size_t j = ties->places[t] % cols;
        const double y = value_at(&ties->state, 0, t);
        uint64_t *word = bits->state + ties->places[t] / cols * (size_t)bits->pitch + j / 64;
        *word = (*word & ~((uint64_t)1 << j % 64)) | (uint64_t)(y > 0) << j % 64;
        grey |= fabs(y) != 1;
    }
    if (!grey) {
        cenn_pass_on_bits(chain);
        return true;
    }
    const cenn_picture result = cenn_result_picture(chain);
    if (!result.data)
        return false;
    chain->kernels->from_bits(bits->state, bits->pitch, &result);
    for (size_t t = 0; t < ties->count; t++) {
        const ptrdiff_t i = (ptrdiff_t)(ties->places[t] / cols);
        char *pixel =
            (char *)picture_row(&result, i) + ties->places[t] % cols * pixel_bytes(result.type);
        const cenn_plane y = {bytes_at(&ties->state, 0, (ptrdiff_t)t), ties->state.type, 1, 1, 1};
        if (holds_bytes(&result))
            chain->kernels->to_levels(&y, &(cenn_picture){pixel, result.type, 1, 1, 1});
        else
            memcpy(pixel, y.data, cell_bytes(y.type));
    }
    chain->input = (ChainSource){.picture = result};
    return true;
}

static bool push_cells(const UncoupledStage *cells)
{
    Chain *chain = cells->chain;
    const SimpleNetwork *n = cells->network;
    if (!cenn_have_bit_planes(chain))
        return false;
    TiedCells ties;
    ties.margin = fmax(n->rounding + 2 * n->simulation->tolerance, speed_to_cover(n, 2));
    ties.weakest_other = INFINITY;
    ties.count = 0;
    ties.state = (cenn_plane){ties.cells[0], chain->grid.type, 1, MAX_TIES + 1, MAX_TIES + 1};
    ties.drive = (cenn_plane){ties.cells[1], chain->grid.type, 1, MAX_TIES + 1, MAX_TIES + 1};
    const ptrdiff_t pitch = chain->bits.pitch;
    for (Range rows = cenn_band_at(chain, 0); length_of(rows) > 0;
         rows = cenn_band_at(chain, rows.to)) {
        const cenn_plane drive = drive_of(cells, rows), push = push_of(cells, rows, &drive);
        if (!push.data)
            return false;
        const cenn_picture signs = cenn_picture_of(push);
        const Magnitudes seen =
            chain->kernels->to_bits(&signs, chain->bits.state + rows.from * pitch, pitch);
        if (!isfinite(seen.most) ||
            (is_tie(&ties, seen.least) && !gather_ties(cells, rows, &drive, &push, &ties)))
            return false;
    }
    return (!ties.count || integrate_ties(cells, &ties)) && pass_on(cells, &ties);
}

bool cenn_settle_in_closed_form(Chain *chain, const SimpleNetwork *n)
{
    if (n->a.count || n->term || n->simulation->method == CENN_METHOD_DISCRETE_SIGN ||
        (starts_at_value(n) && !can_start_from(n, fabs(n->start.value))))
        return false;
    UncoupledStage cells = {.chain = chain, .network = n};
    const size_t rows = (size_t)length_of(widened(cenn_band_at(chain, 0), n->b.reach));
    if (!cenn_borrow_planes(chain, rows, chain->grid.cols, BUFFER_COUNT, cells.buffers))
        return false;
    return n->centre < 1 ? draw_cells(&cells) : push_cells(&cells);
}
