#include "tools/cenn/run/planes.h"

#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/number.h"

static cenn_plane plane_of_taps(const double *taps, size_t k, cenn_type type)
{
    const cenn_plane plane = image_create(k, k, type);
    for (size_t t = 0; t < k * k; t++)
        set_value(&plane, t / k, t % k, taps[t]);
    return plane;
}

static cenn_plane read_if_named(const char *path, cenn_type type)
{
    return path ? image_read(path, type) : (cenn_plane){0};
}

Planes planes_read(const RunRequest *r)
{
    double number;
    const Planes planes = {
        plane_of_taps(r->template.a, r->template.k, r->type),
        plane_of_taps(r->template.b, r->template.k, r->type),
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

cenn_plane initial_state(const RunRequest *r, const Planes *planes, const cenn_plane *input)
{
    check_size(r->state, &planes->start, r->image, input);
    check_size(r->bias_map, &planes->bias_map, r->image, input);
    check_size(r->freeze, &planes->frozen, r->image, input);
    double value = r->template.start_value;
    const cenn_plane *source = r->template.start == START_AT_IMAGE ? input : NULL;
    if (r->state)
        source = parse_number(r->state, &value) ? NULL : &planes->start;
    const cenn_plane state = image_create(input->rows, input->cols, input->type);
    for (size_t i = 0; i < state.rows; i++)
        for (size_t j = 0; j < state.cols; j++)
            set_value(&state, i, j, source ? value_at(source, i, j) : value);
    return state;
}

void planes_free(const Planes *planes)
{
    free(planes->a.data);
    free(planes->b.data);
    free(planes->start.data);
    free(planes->bias_map.data);
    free(planes->frozen.data);
}
