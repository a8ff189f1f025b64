#include "tests/kernels/scenario.h"

#include <stdio.h>

#include "solvers/random.h"
#include "tests/support/test.h"

#define PICK(random, ...) \
    (const double[]){__VA_ARGS__}[random_below(random, COUNT(((const double[]){__VA_ARGS__})))]

static bool one_in(Random *random, size_t count)
{
    return random_below(random, count) == 0;
}

/* Sizes on both sides of every vector, block and tile, and the ones with paths of their own. */
static void choose_size(Random *random, size_t *rows, size_t *cols)
{
    static const struct {
        size_t rows, more_rows, cols, more_cols;
    } ranges[] = {{1, 4, 1, 4},     {1, 20, 1, 20},   {1, 20, 1, 20},   {16, 1, 16, 1},
                  {16, 1, 16, 1},   {1, 52, 1, 70},   {14, 40, 1, 40},  {30, 8, 60, 12},
                  {1, 36, 124, 12}, {16, 2, 8, 10},   {8, 30, 40, 40},  {50, 90, 1, 20},
                  {254, 300, 1, 8}, {1, 3, 250, 560}, {4, 22, 120, 160}};
    const size_t range = random_below(random, COUNT(ranges));
    *rows = ranges[range].rows + random_below(random, ranges[range].more_rows);
    *cols = ranges[range].cols + random_below(random, ranges[range].more_cols);
}

static size_t choose_side(Random *random)
{
    return (size_t)PICK(random, 1, 3, 3, 3, 3, 5, 5, 5, 5, 7, 7, 7, 9, 11, 13, 15);
}

static cenn_activation choose_activation(Random *random)
{
    const size_t kinds = CENN_HAVE_SLEEF ? CENN_ACTIVATION_LOGISTIC + 1 : CENN_ACTIVATION_SIGN + 1;
    const size_t kind = one_in(random, 3) ? random_below(random, kinds) : CENN_ACTIVATION_PWL;
    return (cenn_activation){(cenn_activation_kind)kind, PICK(random, 0, 0.01, 0.01, 1, 2.5)};
}

static cenn_boundary choose_boundary(Random *random)
{
    if (one_in(random, 2))
        return (cenn_boundary){0};
    const cenn_boundary_kind kind = (cenn_boundary_kind)random_below(random, 3);
    return (cenn_boundary){kind, PICK(random, -1, 0.3, 2, 0)};
}

/* Half of all layouts are contiguous. The rest include gaps, reversed rows and 4 KiB strides. */
static ptrdiff_t choose_stride(Random *random, size_t rows, size_t cols, unsigned layout)
{
    if (layout % 4 < 2)
        return (ptrdiff_t)cols;
    if (one_in(random, 3) && rows < 150) /* more rows are megabytes to poison */
        return 1024;
    const ptrdiff_t stride = (ptrdiff_t)(cols + random_below(random, 20));
    return one_in(random, 4) ? -stride : stride;
}

static Range choose_range(Random *random, size_t size)
{
    const size_t from = one_in(random, 3) ? random_below(random, size) : 0;
    const size_t to = size - (one_in(random, 3) ? random_below(random, size - from) : 0);
    return (Range){(ptrdiff_t)from, (ptrdiff_t)to};
}

/* Exact zeros and ±1 are where the activation and the sparse paths branch. */
static void fill(const cenn_plane *plane, Random *random, double scale, bool sparse)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)plane->rows; i++)
        for (ptrdiff_t j = 0; j < (ptrdiff_t)plane->cols; j++) {
            double value = scale * random_signed(random);
            if (one_in(random, 16))
                value = PICK(random, 0, 1, -1);
            set_cell(plane, i, j, sparse && one_in(random, 2) ? 0 : value);
        }
}

static Guarded place(cenn_plane shape, Role role, unsigned layout, Random *random)
{
    Placement placement = {.at_end = layout % 2};
    if (layout % 4 >= 2 && one_in(random, 2))
        placement.offset = random_below(random, 16);
    shape.stride = (ptrdiff_t)shape.cols;
    if (role < A)
        shape.stride = choose_stride(random, shape.rows, shape.cols, layout);
    return guarded_create(shape, placement);
}

void scenario_create(Scenario *scenario, bool oblong, uint64_t seed, unsigned layout)
{
    Random random = {seed}, placing = random_stream(seed, layout, 0);
    const cenn_type type = one_in(&random, 2) ? CENN_F32 : CENN_F64;
    const size_t k = choose_side(&random),
                 width = oblong && one_in(&random, 4) ? choose_side(&random) : k;
    size_t rows, cols;
    choose_size(&random, &rows, &cols);
    const bool sparse = one_in(&random, 3);
    for (Role role = 0; role < PLANE_COUNT; role++) {
        const cenn_plane shape = {NULL, type, role < A ? rows : k, role < A ? cols : width, 0};
        scenario->memory[role] = place(shape, role, layout, &placing);
        scenario->planes[role] = scenario->memory[role].plane;
        fill(&scenario->planes[role], &random, role < A ? 2 : 1 / sqrt((double)(k * width)),
             role >= A && sparse);
    }

    cenn_layer *layer = &scenario->layer;
    *layer = (cenn_layer){.a = scenario->planes[A], .b = scenario->planes[B]};
    layer->bias = random_signed(&random);
    layer->activation = choose_activation(&random);
    layer->boundary = choose_boundary(&random);
    scenario->sides = oblong && one_in(&random, 4) ? choose_boundary(&random) : layer->boundary;
    if (one_in(&random, 4))
        *(one_in(&random, 2) ? &layer->a : &layer->b) = (cenn_plane){0};
    scenario->factor = random_signed(&random);
    for (size_t c = 0; c < COUNT(scenario->choices); c++)
        scenario->choices[c] = !one_in(&random, 3);
    scenario->box = (Box){choose_range(&random, rows), choose_range(&random, cols)};
    scenario->variety = random_below(&random, 1 << 20);
    scenario->result = 0;
    (void)snprintf(
        scenario->description, sizeof scenario->description,
        "CENN_TEST_SEED=%llu: f%d %zux%zu K=%zux%zu boundaries %d %d activation %d layout %u",
        (unsigned long long)seed, type == CENN_F32 ? 32 : 64, rows, cols, k, width,
        layer->boundary.kind, scenario->sides.kind, layer->activation.kind, layout);
}

void scenario_destroy(Scenario *scenario)
{
    for (Role role = 0; role < PLANE_COUNT; role++)
        REQUIRE(guarded_destroy(&scenario->memory[role]), "%s: wrote outside plane %d",
                scenario->description, role);
}

cenn_plane trimmed_template(const Scenario *scenario)
{
    const cenn_plane *a = &scenario->planes[A];
    const ptrdiff_t last = (ptrdiff_t)a->rows - 1;
    const Range all = {0, last + 1}, middle = {last / 2, last / 2 + 1};
    const size_t form = scenario->variety % 5;
    for (int corner = 0; form == 0 && corner < 4; corner++)
        set_cell(a, corner / 2 * last, corner % 2 * last, 0);
    return view_of(a, (Box){form == 1 ? middle : all, form == 2 ? middle : all});
}

bool clamps_on_loading(const Scenario *scenario)
{
    return scenario->planes[A].rows <= 3 && scenario->choices[3] &&
           fabs(scenario->layer.boundary.value) <= 1;
}

double link_of(const Scenario *scenario)
{
    return clamps_on_loading(scenario) && scenario->variety % 3 == 0 ? 0.75 : 0;
}

TermOptions term_options(const Scenario *scenario)
{
    const size_t bits = scenario->variety / 15;
    const bool has_pieces = scenario->variety % 3 == FORM_PIECES;
    return (TermOptions){has_pieces && bits & 1, has_pieces && bits & 2, bits / 4 % 3 == 0};
}

void make_few_changes(const Scenario *scenario)
{
    const cenn_plane *u = &scenario->planes[U];
    EACH_CELL (u, i, j)
        if (fabs(get_cell(u, i, j) - 0.5) > 0.02)
            set_cell(u, i, j, get_cell(&scenario->planes[Y], i, j));
}

cenn_plane corner_of(const Scenario *scenario, Role role, size_t rows, size_t cols)
{
    const cenn_plane *grid = &scenario->planes[role];
    return (cenn_plane){grid->data, grid->type, rows, cols, grid->stride};
}

cenn_plane lane_corner(const Scenario *scenario, Role role)
{
    const cenn_plane *grid = &scenario->planes[role];
    return corner_of(scenario, role, (grid->rows - 1) % 26 + 1, (grid->cols - 1) % 5 + 1);
}

cenn_plane euler_corner(const Scenario *scenario, Role role)
{
    const cenn_plane *grid = &scenario->planes[role];
    return corner_of(scenario, role, (grid->rows - 1) % 3 + 1, (grid->cols - 1) % 19 + 1);
}

size_t depth_of(const Scenario *scenario)
{
    const cenn_plane *grid = &scenario->planes[Y];
    return (size_t)min_index(12, min_index((ptrdiff_t)grid->rows, (ptrdiff_t)grid->cols));
}

size_t chosen_rows(const Scenario *scenario, size_t rows[4], double factors[4])
{
    size_t count = 0;
    for (size_t c = 0; c < 4; c++) {
        rows[count] = (7 * c + scenario->variety) % scenario->planes[Y].rows;
        factors[count] = scenario->factor / (double)(c + 1);
        count += scenario->choices[c];
    }
    return count;
}

void make_uniform(const Scenario *scenario)
{
    const cenn_plane *y = &scenario->planes[Y];
    EACH_CELL (y, i, j)
        set_cell(y, i, j, fmin(1, 0x1p-24 + fabs(get_cell(y, i, j)) / 2));
}

cenn_gradients wanted_gradients(const Scenario *scenario)
{
    const cenn_plane *planes = scenario->planes, none = {0};
    const bool *wanted = scenario->choices, a = scenario->layer.a.data, b = scenario->layer.b.data;
    return (cenn_gradients){.y = a && wanted[0] ? planes[OUT] : none,
                            .u = b && wanted[1] ? planes[SECOND_OUT] : none,
                            .a = a && wanted[2] ? planes[GRAD_A] : none,
                            .b = b && wanted[3] ? planes[GRAD_B] : none};
}
