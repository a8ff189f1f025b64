#include "tools/cenn/run/planes.h"

#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/number.h"

static cenn_plane read_if_named(const char *path, cenn_type type)
{
    return path ? image_read(path, type) : (cenn_plane){0};
}

Planes planes_read(const RunRequest *r)
{
    double number;
    const Planes planes = {
        read_if_named(r->state && !parse_number(r->state, &number) ? r->state : NULL, r->type),
        read_if_named(r->bias_map, r->type), read_if_named(r->freeze, r->type)};
    for (size_t i = 0; i < planes.frozen.rows; i++)
        for (size_t j = 0; j < planes.frozen.cols; j++)
            set_value(&planes.frozen, i, j, value_at(&planes.frozen, i, j) > 0);
    return planes;
}

static void check_size(const char *path, const cenn_plane *plane, const char *input_path,
                       const cenn_plane *input)
{
    if (plane->data && (plane->rows != input->rows || plane->cols != input->cols))
        fail("%s is %zux%zu, but %s is %zux%zu", path, plane->cols, plane->rows, input_path,
             input->cols, input->rows);
}

static void check_maps(const Template *t, const char *path, const cenn_plane *image)
{
    for (const cenn_term *term = t->terms; term && term < t->terms + t->term_count; term++) {
        const cenn_plane map = map_of(term);
        check_size(t->name, &map, path, image);
    }
}

cenn_plane initial_state(const RunRequest *r, const Planes *planes, const Link *link,
                         const cenn_plane *image, const cenn_plane *fed)
{
    Template template = link->template;
    const size_t layers = template_layers(&template);
    const cenn_plane state = image_create(layers * image->rows, image->cols, image->type);
    check_size(r->bias_map, &planes->bias_map, r->image, image);
    check_size(r->freeze, &planes->frozen, r->image, image);
    check_maps(&template, r->image, image);
    const bool given = fed ? link->fed_as_state : r->state != NULL;
    const cenn_plane *second = !fed ? &planes->start : given ? fed : image;
    if (!fed && second->rows == state.rows && second->cols == state.cols) {
        copy_cells(&state, second, 0, 0);
        return state;
    }
    check_size(r->state, second, r->image, image);
    for (size_t m = 0; given && m < layers; m++) {
        TemplateLayer layer = template_layer(&template, m);
        const bool number = !fed && parse_number(r->state, &layer.start_value);
        layer.start = number ? START_AT_VALUE : START_AT_SECOND_IMAGE;
        template_set_layer(&template, m, layer);
    }
    template_start(&template, fed && !given ? fed : image, second, &state);
    return state;
}

cenn_plane chosen_layer(const RunRequest *r, const Link *link, const cenn_plane *state)
{
    const ptrdiff_t layers = (ptrdiff_t)template_layers(&link->template),
                    layer = r->layer ? min_index(r->layer, layers) : layers;
    const Range rows = share_of((ptrdiff_t)state->rows, (size_t)layer - 1, (size_t)layers);
    return view_of(state, (Box){rows, box_of(state).cols});
}

void planes_free(const Planes *planes)
{
    free(planes->start.data);
    free(planes->bias_map.data);
    free(planes->frozen.data);
}
