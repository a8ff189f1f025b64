#include "tests/kernels/packed.h"

#include "solvers/dynamics/terms.h"
#include "solvers/packing/ghosts.h"
#include "tests/support/test.h"

typedef struct {
    const Scenario *scenario;
    Strips strips;
    Range rows;
    Ghosts ghosts;
    size_t count;
    Guarded memory[5];
} Packing;

static void start_packing(Packing *p, const Kernels *k, const Scenario *s, Reach reach)
{
    p->scenario = s;
    p->strips = cenn_strips_plan(&s->planes[Y], k, s->box, reach, NULL);
    p->rows = (Range){0, p->strips.shape.rows};
    p->count = 0;
    cenn_ghosts_plan(&p->ghosts, &p->strips, reach, s->layer.boundary);
}

static void end_packing(Packing *p)
{
    while (p->count)
        REQUIRE(guarded_destroy(&p->memory[--p->count]), "%s: wrote outside a packed plane",
                p->scenario->description);
}

static void *empty_plane(Packing *p)
{
    const size_t numbers = (size_t)(packed_plane_vectors(&p->strips) * p->strips.kernels->lanes);
    Guarded *memory = &p->memory[p->count++];
    *memory = guarded_create((cenn_plane){NULL, p->strips.type, 1, numbers, (ptrdiff_t)numbers},
                             (Placement){.at_end = p->scenario->memory[Y].placement.at_end});
    return packed_at(&p->strips, memory->plane.data, p->strips.margin.rows, p->strips.margin.cols);
}

static void *packed_copy(Packing *p, const cenn_plane *grid)
{
    void *packed = empty_plane(p);
    cenn_strips_pack(&p->strips, p->rows, grid, packed);
    return packed;
}

/*
 * Packs or unpacks without the kernels. The packed cells are taken `shift` away from their place.
 */
static void copy_by_hand(const Packing *p, void *packed, Reach shift, const cenn_plane *grid,
                         bool packing)
{
    const Shape shape = p->strips.shape;
    const ptrdiff_t lanes = p->strips.kernels->lanes;
    const cenn_plane numbers =
        packed_numbers(&p->strips, packed,
                       (Box){shifted(p->rows, shift.rows), {shift.cols, shift.cols + shape.cols}});
    EACH_CELL (&numbers, i, n) {
        const Box own = lane_box(&p->strips, n % lanes);
        const ptrdiff_t row = own.rows.from + i, col = own.cols.from + n / lanes;
        if (packing)
            set_cell(&numbers, i, n, get_cell(grid, row, col));
        else
            set_cell(grid, row, col, get_cell(&numbers, i, n));
    }
}

void run_pack(const Kernels *k, Scenario *s)
{
    Packing p;
    start_packing(&p, k, s, (Reach){0, 0});
    copy_by_hand(&p, packed_copy(&p, &s->planes[Y]), (Reach){0, 0}, &s->planes[OUT], false);
    end_packing(&p);
}

void run_unpack(const Kernels *k, Scenario *s)
{
    Packing p;
    start_packing(&p, k, s, (Reach){0, 0});
    void *packed = empty_plane(&p);
    copy_by_hand(&p, packed, (Reach){0, 0}, &s->planes[Y], true);
    cenn_strips_unpack(&p.strips, p.rows, packed, &s->planes[OUT]);
    end_packing(&p);
}

/* OUT gets what each cell sees to the far north-west, and SECOND_OUT to the south-east. */
void run_copy_ghosts(const Kernels *k, Scenario *s)
{
    Packing p;
    const Reach reach = reach_of(&s->planes[A]);
    start_packing(&p, k, s, reach);
    void *packed = packed_copy(&p, &s->planes[Y]);
    ghosts_surround(&p.ghosts, &s->planes[Y], packed);
    copy_by_hand(&p, packed, (Reach){-reach.rows, -reach.cols}, &s->planes[OUT], false);
    copy_by_hand(&p, packed, reach, &s->planes[SECOND_OUT], false);
    end_packing(&p);
}

/* Sets up a step from the state Y, with the drive U and the mask GRAD. */
static Motion motion_of(Packing *p, const cenn_plane *a)
{
    const Scenario *s = p->scenario;
    void *x = packed_copy(p, &s->planes[Y]);
    ghosts_surround(&p->ghosts, &s->planes[Y], x);
    return (Motion){p->strips.shape,
                    a,
                    s->factor,
                    x,
                    packed_copy(p, &s->planes[U]),
                    NULL,
                    s->choices[2] ? NULL : packed_copy(p, &s->planes[GRAD]),
                    x,
                    0,
                    0};
}

void run_packed_linear(const Kernels *k, Scenario *s)
{
    Packing p;
    const cenn_plane a = trimmed_template(s);
    start_packing(&p, k, s, reach_of(&a));
    Motion motion = motion_of(&p, &a);
    if (clamps_on_loading(s)) {
        motion.out = empty_plane(&p);
        motion.link = link_of(s);
        motion.bias = s->layer.bias;
    } else {
        void *y = packed_copy(&p, &s->planes[Y_NEXT]);
        ghosts_surround(&p.ghosts, &s->planes[Y_NEXT], y);
        motion.y = y;
    }
    k->packed_linear(&motion, (MotionResult)(s->choices[0] + s->choices[1]));
    cenn_strips_unpack(&p.strips, p.rows, motion.out, &s->planes[OUT]);
    end_packing(&p);
}

/*
 * Applies A's taps to Y_NEXT, less Y in the forms that have a centre. The pieces make |v|, which
 * may be multiplied by U as a map, and by Y's output as a factor.
 */
void run_packed_terms(const Kernels *k, Scenario *s)
{
    Packing p;
    const cenn_plane a = trimmed_template(s);
    start_packing(&p, k, s, reach_of(&a));
    Motion motion = motion_of(&p, &a);
    void *seen = packed_copy(&p, &s->planes[Y_NEXT]);
    ghosts_surround(&p.ghosts, &s->planes[Y_NEXT], seen);
    motion.out = empty_plane(&p);
    const TermForm form = (TermForm)(s->variety % 3);
    const cenn_function functions[] = {{CENN_FUNCTION_NONE, 0, NULL},
                                       {CENN_FUNCTION_STEPS, 2, (double[]){0, 0, 1, 1}},
                                       {CENN_FUNCTION_LINES, 3, (double[]){-1, 1, 0, 0, 1, 1}}};
    const cenn_term given = {.weights = a, .neighbour = CENN_SIGNAL_STATE, .f = functions[form]};
    System system = {0};
    REQUIRE(cenn_system_reserve(&system, &(cenn_simulation){.terms = &given, .term_count = 1}),
            "out of memory");
    cenn_system_add(&system, (Term){.given = given}, a.type, 1);
    PackedTerm term = system.term_count ? system.terms->packed : (PackedTerm){0};
    term.neighbour = (TermSignal){seen, s->choices[3]};
    term.centre = (TermSignal){form ? motion.x : NULL, false};
    term.share = 1;
    const TermOptions options = term_options(s);
    const TermSignal factor = {motion.x, true};
    term.maps = options.has_map ? motion.drive : NULL;
    term.map_spacing = 0;
    term.factors = &factor;
    term.factor_count = options.has_factor;
    k->packed_terms(&motion,
                    &(TermSum){&term, system.term_count, 0, 0.5, options.full_range, 0, NULL},
                    (MotionResult)(s->choices[0] + s->choices[1]));
    cenn_strips_unpack(&p.strips, p.rows, motion.out, &s->planes[OUT]);
    free(system.terms);
    end_packing(&p);
}

void run_uncoupled_steps(const Kernels *k, Scenario *s)
{
    Packing p;
    start_packing(&p, k, s, (Reach){0, 0});
    const cenn_plane a = corner_of(s, A, 1, 1);
    const Motion motion = motion_of(&p, &a);
    k->uncoupled_steps(&motion, (cenn_method)(s->variety % 4), (int)(s->variety / 4 % 3));
    cenn_strips_unpack(&p.strips, p.rows, motion.out, &s->planes[OUT]);
    end_packing(&p);
}

/* OUT's first column gets a 1 for each row with a change, and SECOND_OUT's first row likewise. */
void run_mark_changes(const Kernels *k, Scenario *s)
{
    Packing p;
    make_few_changes(s);
    start_packing(&p, k, s, (Reach){0, 0});
    const Shape shape = p.strips.shape;
    LaneSet *sets = calloc((size_t)(shape.rows + shape.cols), sizeof *sets);
    REQUIRE(sets, "out of memory");
    k->mark_changes(shape, packed_copy(&p, &s->planes[Y]), packed_copy(&p, &s->planes[U]), sets,
                    sets + shape.rows);
    for (ptrdiff_t lane = 0; lane < k->lanes; lane++) {
        const Box own = lane_box(&p.strips, lane);
        for (ptrdiff_t i = 0; i < shape.rows; i++)
            if (sets[i] >> lane & 1)
                set_cell(&s->planes[OUT], own.rows.from + i, 0, 1);
        for (ptrdiff_t j = 0; j < shape.cols; j++)
            if (sets[shape.rows + j] >> lane & 1)
                set_cell(&s->planes[SECOND_OUT], 0, own.cols.from + j, 1);
    }
    free(sets);
    end_packing(&p);
}

void run_top_speed(const Kernels *k, Scenario *s)
{
    Packing p;
    start_packing(&p, k, s, (Reach){0, 0});
    void *dxdt = packed_copy(&p, &s->planes[U]);
    s->result = k->top_speed(p.strips.shape, s->choices[0] ? 0.5 : 0x1p-100,
                             packed_copy(&p, &s->planes[Y]), dxdt);
    cenn_strips_unpack(&p.strips, p.rows, dxdt, &s->planes[OUT]);
    end_packing(&p);
}

void run_top_error(const Kernels *k, Scenario *s)
{
    Packing p;
    start_packing(&p, k, s, (Reach){0, 0});
    s->result = k->top_error(p.strips.shape, 0.5, 2, packed_copy(&p, &s->planes[Y]),
                             packed_copy(&p, &s->planes[U]));
    end_packing(&p);
}
