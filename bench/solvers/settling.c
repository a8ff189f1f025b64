#include "bench/solvers/rows.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/pinning.h"
#include "solvers/random.h"
#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/template.h"

typedef struct {
    Problem problem;
    const char *builtin;
} Row;

typedef struct {
    cenn_template *template;
    cenn_simulation simulation;
    cenn_first_state start;
    cenn_plane image, markers, out;
    cenn_status status;
} Contender;

static void settle(void *context, size_t calls)
{
    Contender *c = context;
    const cenn_picture image = cenn_picture_of(c->image), out = cenn_picture_of(c->out);
    while (calls-- && !c->status)
        c->status = cenn_settle(&(cenn_stage){&c->simulation, &c->start, 0}, 1, &image, &out, NULL);
}

static void integrate(void *context, size_t calls)
{
    Contender *c = context;
    while (calls-- && !c->status) {
        cenn_template_initial_state(c->template, &c->image, &c->markers, &c->out);
        c->status = cenn_simulate(&c->simulation, &c->image, &c->out, NULL);
    }
}

/* A third of the cells are black, and a tenth of those are markers. */
static void draw_noise(const Contender *c)
{
    Random random = {0};
    for (size_t i = 0; i < c->image.rows; i++) {
        for (size_t j = 0; j < c->image.cols; j++) {
            const size_t draw = random_below(&random, 30);
            set_value(&c->image, i, j, draw < 10 ? 1 : -1);
            set_value(&c->markers, i, j, draw == 0 ? 1 : -1);
        }
    }
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const Problem *p = &row->problem;
    cenn_isa_select(p->variant->name);
    Contender c = {template_find(row->builtin, or_exit),
                   .image = plane_create(p->rows, p->cols, p->type, or_exit),
                   plane_create(p->rows, p->cols, p->type, or_exit),
                   plane_create(p->rows, p->cols, p->type, or_exit)};
    const cenn_template_layer layer = *template_spec(c.template).layers;
    c.simulation = template_simulation(c.template, p->type, or_exit);
    c.start = (cenn_first_state){layer.initial == CENN_INITIAL_IMAGE, .value = layer.state};
    if (layer.initial == CENN_INITIAL_SECOND_IMAGE)
        c.start.picture = cenn_picture_of(c.markers);
    draw_noise(&c);
    if (c.simulation.layer_count > 1) {
        harness_fail(state, "a template of several layers is always integrated");
    } else {
        double seconds[2];
        pin_unless_shared(1);
        harness_time(state, 2, (Work[]){{settle, &c}, {integrate, &c}}, seconds);
        harness_counter(state, "cells/s", (double)(p->rows * p->cols) / seconds[0]);
        harness_counter(state, "x_integration", seconds[1] / seconds[0]);
    }
    if (c.status)
        harness_fail(state, cenn_status_message(c.status));
    cenn_template_destroy(c.template);
    free(c.image.data);
    free(c.markers.data);
    free(c.out.data);
}

const char *register_settling(const char *name, Problem problem)
{
    Row row = {problem, NULL};
    for (size_t t = 0; problem.template && cenn_template_builtin(t); t++)
        if (strcmp(problem.template, cenn_template_builtin(t)) == 0)
            row.builtin = cenn_template_builtin(t);
    if (!row.builtin || !problem.rows || !problem.cols || problem.batch || problem.gap ||
        problem.has_boundary || problem.threads > 1)
        return "settle takes a built-in template and a size, and no more";
    harness_register(name, measure, &row, sizeof row);
    return NULL;
}
