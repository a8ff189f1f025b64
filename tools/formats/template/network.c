#include "tools/formats/template/network.h"

#include "solvers/views.h"
#include "tools/formats/error.h"

static cenn_plane converted(const double *values, size_t rows, size_t cols, cenn_type type,
                            void *storage)
{
    const cenn_plane plane = {storage, type, rows, cols, (ptrdiff_t)cols};
    for (size_t n = 0; n < rows * cols; n++)
        set_value(&plane, 0, n, values[n]);
    return plane;
}

static void take_terms(Network *network, const Template *t, cenn_type type)
{
    double *spare = network->maps;
    for (size_t n = 0; n < t->term_count; n++) {
        const cenn_plane maps = t->terms[n].maps;
        network->terms[n] = t->terms[n];
        if (maps.data)
            network->terms[n].maps = converted(maps.data, maps.rows, maps.cols, type, spare);
        spare += maps.rows * maps.cols;
    }
    for (size_t m = 0; m < template_layers(t); m++)
        network->layers[m] = (cenn_cell){m ? template_layer(t, m).z : 0, template_layer(t, m).tau};
}

Network *network_create(const Template *t, cenn_type type)
{
    size_t map_cells = 0;
    for (size_t n = 0; n < t->term_count; n++)
        map_cells += t->terms[n].maps.rows * t->terms[n].maps.cols;
    Network *network = allocate(1, sizeof *network + map_cells * sizeof(double));
    take_terms(network, t, type);
    network->sides = t->sides;
    cenn_simulation *s = &network->simulation;
    *s = (cenn_simulation)CENN_SIMULATION_INIT;
    s->a = converted(t->a, t->k, t->k, type, network->taps[0]);
    s->b = converted(t->b, t->k, t->k, type, network->taps[1]);
    s->bias = t->z;
    s->terms = network->terms;
    s->term_count = t->term_count;
    s->layers = network->layers;
    s->layer_count = template_layers(t);
    s->output = t->output;
    s->boundary = t->boundary;
    s->sides = t->has_sides ? &network->sides : NULL;
    s->method = t->method;
    s->time = t->time > 0 ? t->time : CENN_UNTIL_SETTLED;
    s->step = t->step;
    if (t->step == 0 || t->method >= CENN_METHOD_DISCRETE)
        (void)cenn_default_step(s, &s->step); /* cenn_simulate reports the same faults */
    return network;
}

void template_start(const Template *t, const cenn_plane *image, const cenn_plane *second,
                    const cenn_plane *state)
{
    for (size_t m = 0; m < template_layers(t); m++) {
        const TemplateLayer layer = template_layer(t, m);
        const cenn_plane *source = layer.start == START_AT_IMAGE ? image : second;
        for (size_t i = 0; i < image->rows; i++)
            for (size_t j = 0; j < image->cols; j++)
                set_value(state, m * image->rows + i, j,
                          layer.start ? value_at(source, i, j) : layer.start_value);
    }
}
