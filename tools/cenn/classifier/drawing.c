#include "tools/cenn/classifier/drawing.h"

#include <cenn/cenn.h>
#include <math.h>
#include <stdlib.h>

#include "tools/formats/error.h"
#include "tools/formats/image/pixels.h"

enum {
    STATE_PIXELS = 64,
    TEMPLATE_PIXELS = 30,
    GAP = 4 /* between pictures, including their two frames */
};

typedef struct {
    cenn_plane picture;
    size_t state_zoom, template_zoom;
    size_t state_width, template_width, row_height; /* each with its gap */
} Canvas;

static size_t zoom_for(size_t pixels, size_t cells)
{
    return cells < pixels ? pixels / cells : 1;
}

static Canvas create_canvas(const cenn_classifier_spec *spec, size_t networks, bool states)
{
    Canvas c = {.state_zoom =
                    zoom_for(STATE_PIXELS, spec->rows > spec->cols ? spec->rows : spec->cols),
                .template_zoom = zoom_for(TEMPLATE_PIXELS, (size_t)spec->k)};
    c.template_width = c.template_zoom * (size_t)spec->k + GAP;
    c.state_width = states ? c.state_zoom * spec->cols + GAP : 0;
    const size_t state_height = states ? c.state_zoom * spec->rows + GAP : 0;
    c.row_height =
        GAP + (state_height > 2 * c.template_width ? state_height : 2 * c.template_width);
    const size_t rows = GAP + networks * c.row_height,
                 cols = 2 * (size_t)GAP + c.state_width +
                        (size_t)spec->layers * (GAP + c.template_width + c.state_width);
    check_image_size("the drawing", rows, cols, or_exit);
    c.picture = plane_create(rows, cols, CENN_F32, or_exit);
    for (size_t pixel = 0; pixel < rows * cols; pixel++)
        ((float *)c.picture.data)[pixel] = -1;
    return c;
}

/* Draws a plane, enlarged by `zoom`, in a black frame. A cell's shade is scale · value + offset. */
static void draw_plane(const Canvas *canvas, size_t top, size_t left, const cenn_plane *plane,
                       size_t zoom, double scale, double offset)
{
    const size_t height = zoom * plane->rows, width = zoom * plane->cols;
    for (size_t i = 0; i < height + 2; i++) {
        for (size_t j = 0; j < width + 2; j++) {
            const bool frame = i == 0 || j == 0 || i > height || j > width;
            set_cell(&canvas->picture, top + i, left + j,
                     frame ? 1 : offset + scale * get_cell(plane, (i - 1) / zoom, (j - 1) / zoom));
        }
    }
}

static void draw_template(const Canvas *canvas, size_t top, size_t left, const cenn_plane *taps)
{
    float largest = 0;
    for (size_t t = 0; t < taps->rows * taps->cols; t++)
        largest = fmaxf(largest, fabsf(((const float *)taps->data)[t]));
    draw_plane(canvas, top, left, taps, canvas->template_zoom, largest > 0 ? 1.0 / largest : 0, 0);
}

/* The networks that are drawn, with their input and their outputs. */
typedef struct {
    const Model *model;
    size_t member, networks;
    cenn_plane input, term;
    cenn_plane outputs[2]; /* for even and odd layers; the networks' outputs are stacked */
} Member;

static LayerWeights layer_of(const Member *m, size_t network, int layer)
{
    const cenn_classifier_spec *spec = &m->model->spec;
    return spec->team
               ? model_layer(m->model, m->member, network, layer)
               : model_layer(m->model, network * (size_t)spec->ensemble + m->member, 0, layer);
}

static cenn_plane output_of(const Member *m, size_t network, int layer)
{
    const cenn_plane *u = &m->input;
    return cenn_plane_f32((float *)m->outputs[layer % 2].data + network * u->rows * u->cols,
                          u->rows, u->cols, u->stride);
}

static cenn_plane template_at(const Member *m, const float *templates, size_t index)
{
    const size_t k = (size_t)m->model->spec.k;
    return cenn_plane_f32(templates + index * k * k, k, k, (ptrdiff_t)k);
}

static cenn_plane run_layer(const Member *m, size_t network, int layer)
{
    const cenn_classifier_spec *spec = &m->model->spec;
    const LayerWeights weights = layer_of(m, network, layer);
    const cenn_plane b = template_at(m, weights.b, 0), x = output_of(m, network, layer);
    succeeded(or_exit, cenn_drive(&b, *weights.bias, (cenn_boundary){0}, &m->input, &x));
    for (size_t t = 0; layer > 0 && t < templates_in_a(spec); t++) {
        const cenn_plane a = template_at(m, weights.a, t),
                         y = output_of(m, spec->mixed ? t : network, layer - 1);
        succeeded(or_exit, cenn_correlate(&a, (cenn_boundary){0}, &y, &m->term));
        succeeded(or_exit, cenn_update(-1, &m->term, &x));
    }
    succeeded(or_exit, cenn_activate((cenn_activation){CENN_ACTIVATION_PWL, spec->slope}, &x, &x));
    return x;
}

/* In a mixed team, A has a template for each network. Only the one on its own output is drawn. */
static void draw_layer(const Canvas *canvas, const Member *m, size_t network, int layer)
{
    const LayerWeights weights = layer_of(m, network, layer);
    const size_t top = GAP + network * canvas->row_height,
                 left = 2 * (size_t)GAP + canvas->state_width +
                        (size_t)layer * (GAP + canvas->template_width + canvas->state_width);
    const cenn_plane b = template_at(m, weights.b, 0);
    if (layer > 0) {
        const cenn_plane a = template_at(m, weights.a, m->model->spec.mixed ? network : 0);
        draw_template(canvas, top, left, &a);
    }
    draw_template(canvas, top + canvas->template_width, left, &b);
    if (!canvas->state_width)
        return;
    const cenn_plane output = run_layer(m, network, layer);
    draw_plane(canvas, top, left + canvas->template_width, &output, canvas->state_zoom, 1, 0);
    if (layer == 0)
        draw_plane(canvas, top, GAP, &m->input, canvas->state_zoom, 2, -1);
}

cenn_plane draw_member(const Model *model, size_t member, const float *image)
{
    const cenn_classifier_spec *spec = &model->spec;
    Member m = {model, member, .networks = (size_t)(spec->team ? spec->team : spec->classes)};
    const Canvas canvas = create_canvas(spec, m.networks, image != NULL);
    cenn_plane *const planes[] = {&m.input, &m.term, &m.outputs[0], &m.outputs[1]};
    for (size_t p = 0; image && p < 4; p++)
        *planes[p] =
            plane_create((p < 2 ? 1 : m.networks) * spec->rows, spec->cols, CENN_F32, or_exit);
    for (size_t c = 0; image && c < spec->rows * spec->cols; c++)
        ((float *)m.input.data)[c] =
            (image[c] - spec->background) / (spec->foreground - spec->background);
    for (int t = 0; t < spec->layers; t++)
        for (size_t n = 0; n < m.networks; n++)
            draw_layer(&canvas, &m, n, t);
    for (size_t p = 0; p < 4; p++)
        free(planes[p]->data);
    return canvas.picture;
}
