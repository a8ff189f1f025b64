#include "bench/solvers/rows.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/check.h"
#include "bench/harness/pinning.h"
#include "bench/peers/plain/systems.h"
#include "solvers/random.h"
#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/template.h"

enum {
    STEPS = 256,
    CHECKED_STEPS = 8
};

/* Antisymmetric about the centre, so that waves never come to rest. */
#define RESTLESS                                        \
    {                                                   \
        0.3, 0.9, -0.4, 1.1, 1.2, -1.1, 0.4, -0.9, -0.3 \
    }

static const cenn_term second_layer[] = {
    {{(double[])RESTLESS, CENN_F64, 3, 3, 3}, CENN_SIGNAL_OUTPUT, .source = 1, .to = 1},
    {{(double[]){-0.5}, CENN_F64, 1, 1, 1}, CENN_SIGNAL_OUTPUT, .source = 1},
    {{(double[]){0.5}, CENN_F64, 1, 1, 1}, CENN_SIGNAL_OUTPUT, .to = 1}};

static const cenn_template_spec one_layer = {
    sizeof one_layer, .a = {(double[])RESTLESS, CENN_F64, 3, 3, 3}, .step = 0.25};

typedef struct {
    Problem problem;
    const char *builtin; /* or NULL for two restless layers */
    double step;         /* or 0 for the template's */
    PlainSystem *plain;
} Row;

/* Every run starts anew, so that no cell comes to rest. The plain loops' grids have a ring. */
typedef struct {
    cenn_template *template;
    cenn_simulation simulation;
    PlainSystem *plain;
    int steps;
    size_t side, cells; /* of a state */
    float *start, *x, *other;
    cenn_status status;
} Contender;

static cenn_template *template_of(const Row *row)
{
    if (row->builtin) {
        cenn_template *template = template_find(row->builtin, or_exit);
        cenn_template_spec spec = template_spec(template);
        spec.step = row->step > 0 ? row->step : spec.step;
        return template_replace(template, &spec, or_exit);
    }
    cenn_template_spec spec = one_layer;
    spec.layers = (cenn_template_layer[]){{.tau = 1}, {.tau = 1}};
    spec.layer_count = 2;
    spec.terms = second_layer;
    spec.term_count = sizeof second_layer / sizeof *second_layer;
    return template_create(&spec, or_exit);
}

/* The levels are those of an 8-bit image, on which the median's arithmetic is exact. */
static Contender contender_of(cenn_template *template, PlainSystem *plain, size_t side)
{
    const size_t ring = plain != NULL, stride = side + 2 * ring,
                 layers = template_spec(template).layer_count, cells = layers * stride * stride;
    float *start = allocate(3 * cells, sizeof *start);
    Random random = {0};
    for (size_t i = 0; i < layers * side; i++)
        for (size_t j = 0; j < side; j++)
            start[(i + ring * (1 + i / side * 2)) * stride + j + ring] =
                (float)random_below(&random, 256) / 128 - 1;
    return (Contender){template,
                       template_simulation(template, CENN_F32, or_exit),
                       plain,
                       CHECKED_STEPS,
                       side,
                       cells,
                       start,
                       start + cells,
                       memcpy(start + 2 * cells, start, cells * sizeof *start),
                       CENN_OK};
}

static void run(void *context, size_t calls)
{
    Contender *c = context;
    cenn_simulation *s = &c->simulation;
    const cenn_plane u = cenn_plane_f32(c->start, c->side, c->side, (ptrdiff_t)c->side),
                     x = cenn_plane_f32(c->x, c->cells / c->side, c->side, (ptrdiff_t)c->side);
    s->time = c->steps * s->step;
    while (calls-- && !c->status) {
        memcpy(c->x, c->start, c->cells * sizeof *c->x);
        if (c->plain)
            c->plain(c->x, c->other, c->side, (float)s->step, c->steps);
        else
            c->status = cenn_simulate(s, &u, &x, NULL);
    }
}

/* Comparing the first layer is enough, since a fault in another would spread to it. */
static bool agree(HarnessState *state, Contender *own, Contender *plain)
{
    const size_t side = own->side;
    run(own, 1);
    run(plain, 1);
    const cenn_plane wanted = cenn_plane_f32(own->x, side, side, (ptrdiff_t)side),
                     got = cenn_plane_f32(plain->x + side + 3, side, side, (ptrdiff_t)side + 2);
    return check_error(state, largest_error(&wanted, &got), CENN_F32, (size_t)CHECKED_STEPS * 10);
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const size_t side = row->problem.rows;
    cenn_isa_select(row->problem.variant->name);
    Contender own = contender_of(template_of(row), NULL, side),
              other =
                  contender_of(row->plain ? template_of(row) : template_create(&one_layer, or_exit),
                               row->plain, side);
    if (!row->plain || agree(state, &own, &other)) {
        double seconds[2];
        own.steps = other.steps = STEPS;
        pin_unless_shared(1);
        harness_time(state, 1 + (row->plain || !row->builtin), (Work[]){{run, &own}, {run, &other}},
                     seconds);
        harness_counter(state, "cells/s", (double)(STEPS * side * side) / seconds[0]);
        if (row->plain)
            harness_counter(state, "x_plain_C", seconds[1] / seconds[0]);
        if (!row->builtin)
            harness_counter(state, "cost_in_layers", seconds[0] / seconds[1]);
    }
    if (own.status)
        harness_fail(state, cenn_status_message(own.status));
    cenn_template_destroy(own.template);
    free(own.start);
    cenn_template_destroy(other.template);
    free(other.start);
}

const char *register_system(const char *name, Problem problem)
{
    const char *which = problem.template ? problem.template : "";
    const bool median = strcmp(which, "median") == 0;
    Row row = {.problem = problem};
    const bool two_layers = strcmp(which, "two-layers") == 0;
    if (!two_layers && !median && strcmp(which, "turing") != 0)
        return "the systems are median, turing and two-layers";
    if (problem.type != CENN_F32 || problem.rows != problem.cols || problem.rows == 0 ||
        problem.rows > PLAIN_SYSTEM_MAX_SIDE || problem.batch || problem.gap ||
        problem.has_boundary || problem.threads > 1)
        return "a system takes f32 and a square of up to 4096, and no more";
    if (!two_layers) {
        row.builtin = median ? "median" : "turing";
        row.step = median ? 1.0 / 512 : 0;
#if CENN_HAVE_PEERS
        row.plain = median ? plain_median : plain_turing;
#endif
    }
    harness_register(name, measure, &row, sizeof row);
    return NULL;
}
