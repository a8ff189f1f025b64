#include "tools/cenn/run/planes.h"

#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/number.h"
#include "tools/formats/template.h"

static cenn_plane read_if_named(const char *path, cenn_type type)
{
    return path ? image_read(path, type, or_exit) : (cenn_plane){0};
}

Planes planes_read(const RunRequest *r)
{
    double number;
    const Planes planes = {
        read_if_named(r->state && !parse_number(r->state, &number) ? r->state : NULL, r->type),
        read_if_named(r->bias_map, r->type), read_if_named(r->freeze, r->type)};
    for (size_t i = 0; i < planes.frozen.rows; i++)
        for (size_t j = 0; j < planes.frozen.cols; j++)
            set_cell(&planes.frozen, i, j, get_cell(&planes.frozen, i, j) > 0);
    return planes;
}

static void check_size(const char *path, const cenn_plane *plane, const char *input_path,
                       const cenn_plane *input)
{
    if (plane->data && (plane->rows != input->rows || plane->cols != input->cols))
        fail("%s is %zux%zu, but %s is %zux%zu", path, plane->cols, plane->rows, input_path,
             input->cols, input->rows);
}

/* Checks the size of the `count` grids that are stacked vertically in `stack`. */
static void check_stack(const char *name, cenn_plane stack, size_t count, const char *path,
                        const cenn_plane *image)
{
    stack.rows /= count;
    check_size(name, &stack, path, image);
}

static void check_maps(const cenn_template *template, const char *path, const cenn_plane *image)
{
    const cenn_template_spec t = template_spec(template);
    check_stack(t.name, t.tau_map, t.layer_count, path, image);
    for (const cenn_term *term = t.terms; term < t.terms + t.term_count; term++)
        check_stack(t.name, term->maps, term->weights.rows * term->weights.cols, path, image);
}

/* Every layer starts from the grid, or from the number if the grid is absent. */
static void fill_layers(const cenn_plane *state, const cenn_plane *grid, double number)
{
    for (size_t i = 0; i < state->rows; i++)
        for (size_t j = 0; j < state->cols; j++)
            set_cell(state, i, j, grid->data ? get_cell(grid, i % grid->rows, j) : number);
}

cenn_plane initial_state(const RunRequest *r, const Planes *planes, const ChainLink *link,
                         const cenn_plane *image, const cenn_plane *fed)
{
    const size_t layers = link->simulation.layer_count;
    const cenn_plane state = plane_create(layers * image->rows, image->cols, image->type, or_exit);
    check_size(r->bias_map, &planes->bias_map, r->image, image);
    check_size(r->freeze, &planes->frozen, r->image, image);
    check_maps(link->template, r->image, image);
    const bool given = fed ? link->fed_as_state : r->state != NULL;
    const cenn_plane *second = !fed ? &planes->start : given ? fed : image;
    if (!fed && second->rows == state.rows && second->cols == state.cols) {
        plane_copy(&state, second);
        return state;
    }
    check_size(r->state, second, r->image, image);
    if (given)
        fill_layers(&state, second, second->data ? 0 : strtod(r->state, NULL));
    else
        cenn_template_initial_state(link->template, fed ? fed : image, second, &state);
    return state;
}

cenn_plane chosen_layer(const RunRequest *r, const ChainLink *link, const cenn_plane *state)
{
    const size_t layers = link->simulation.layer_count, rows = state->rows / layers;
    const size_t layer = r->layer && (size_t)r->layer < layers ? (size_t)r->layer : layers;
    return plane_rows(state, (layer - 1) * rows, rows);
}

void planes_free(const Planes *planes)
{
    free(planes->start.data);
    free(planes->bias_map.data);
    free(planes->frozen.data);
}
