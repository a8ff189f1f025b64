/* What a template gives to its user: its spec, a simulation and an initial state. */
#include "solvers/dynamics/settings.h"
#include "solvers/templates/builder.h"

/* The structs' sizes when these calls were added. They must stay accepted if the structs grow. */
#define LEAST_SPEC_BYTES (offsetof(cenn_template_spec, ignores_image) + sizeof(int))
#define LEAST_SIMULATION_BYTES (offsetof(cenn_simulation, atol) + sizeof(double))

cenn_status cenn_template_get_spec(const cenn_template *t, cenn_template_spec *spec)
{
    if (!t || !spec || spec->size < LEAST_SPEC_BYTES || spec->size > sizeof *spec)
        return CENN_ERROR_ARGUMENT;
    const size_t size = spec->size;
    memcpy(spec, &t->spec, size);
    spec->size = size;
    return CENN_OK;
}

cenn_status cenn_template_simulation(const cenn_template *t, cenn_type type,
                                     cenn_simulation *simulation)
{
    cenn_simulation *s = simulation;
    if (!t || (unsigned)type >= CELL_TYPES || !s || s->size < LEAST_SIMULATION_BYTES ||
        s->size > sizeof *s)
        return CENN_ERROR_ARGUMENT;
    const cenn_template_spec *spec = &t->spec;
    const TypedPlanes *planes = &t->typed[type];
    s->a = planes->a;
    s->b = planes->b;
    s->bias = t->layers[0].bias;
    s->terms = planes->terms;
    s->products = t->has_products ? t->products : NULL;
    s->term_count = spec->term_count;
    s->layers = t->cell_models;
    s->layer_count = spec->layer_count;
    s->tau_map = planes->tau_map;
    s->output = spec->output;
    s->boundary = spec->boundary;
    s->sides = spec->sides;
    s->method = spec->method;
    s->time = spec->time > 0 ? spec->time : CENN_UNTIL_SETTLED;
    s->step = spec->step;
    return s->step == 0 || is_discrete(s->method) ? cenn_default_step(s, &s->step) : CENN_OK;
}

static cenn_status check_start(const cenn_template *t, const cenn_plane *image,
                               const cenn_plane *second, const cenn_plane *state)
{
    Checks grids, stack;
    start_checks(&grids, image, false);
    start_checks(&stack, state, false);
    check_output(&stack, state);
    if (!require(&grids, t != NULL, CENN_ERROR_ARGUMENT) || stack.status)
        return grids.status ? grids.status : stack.status;
    check_input(&grids, image);
    for (size_t m = 0; m < t->spec.layer_count; m++)
        if (t->layers[m].initial == CENN_INITIAL_SECOND_IMAGE)
            check_input(&grids, second);
    expect(&grids, state->type == image->type, CENN_ERROR_TYPE);
    expect(&grids, state->rows == t->spec.layer_count * image->rows && state->cols == image->cols,
           CENN_ERROR_SHAPE);
    return grids.status;
}

cenn_status cenn_template_initial_state(const cenn_template *t, const cenn_plane *image,
                                        const cenn_plane *second, const cenn_plane *state)
{
    const cenn_status status = check_start(t, image, second, state);
    for (size_t m = 0; !status && m < t->spec.layer_count; m++) {
        const cenn_template_layer layer = t->layers[m];
        const cenn_plane *source = layer.initial == CENN_INITIAL_IMAGE ? image : second;
        for (size_t i = 0; i < image->rows; i++)
            for (size_t j = 0; j < image->cols; j++)
                set_value(state, m * image->rows + i, j,
                          layer.initial ? value_at(source, i, j) : layer.state);
    }
    return status;
}
