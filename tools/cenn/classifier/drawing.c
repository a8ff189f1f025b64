#include "tools/cenn/classifier/drawing.h"

#include <cenn/kernels.h>
#include <math.h>
#include <stdlib.h>

#include "tools/formats/error.h"
#include "tools/formats/image/pixels.h"

enum {
    STATE_PIXELS = 64,
    TEMPLATE_PIXELS = 30,
    GAP = 4 /* with the frames on either side */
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
    for (size_t cell = 0; cell < rows * cols; cell++)
        ((float *)c.picture.data)[cell] = -1;
    return c;
}

/* In a black frame, with scale · cell + offset as the shade. */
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
    double largest = 0;
    for (size_t t = 0; t < taps->rows * taps->cols; t++)
        largest = fmax(largest, fabsf(((const float *)taps->data)[t]));
    draw_plane(canvas, top, left, taps, canvas->template_zoom, largest > 0 ? 1 / largest : 0, 0);
}

/* `planes` holds the network's input, and room for two outputs. */
static void draw_network(const Canvas *canvas, size_t top, const Model *model, size_t part,
                         size_t network, const cenn_plane planes[3])
{
    const cenn_classifier_spec *spec = &model->spec;
    const size_t k = (size_t)spec->k;
    if (canvas->state_width)
        draw_plane(canvas, top, GAP, &planes[0], canvas->state_zoom, 2, -1);
    size_t left = 2 * (size_t)GAP + canvas->state_width;
    for (int t = 0; t < spec->layers;
         t++, left += GAP + canvas->template_width + canvas->state_width) {
        const LayerWeights weights = model_layer(model, part, network, t);
        const cenn_layer layer = {cenn_plane_f32(t > 0 ? weights.a : NULL, k, k, spec->k),
                                  cenn_plane_f32(weights.b, k, k, spec->k), *weights.bias,
                                  .activation = {CENN_ACTIVATION_PWL, spec->slope}};
        const cenn_plane *output = &planes[1 + t % 2];
        succeeded(or_exit, cenn_layer_forward(&layer, &planes[2 - t % 2], &planes[0], output));
        if (t > 0)
            draw_template(canvas, top, left, &layer.a);
        draw_template(canvas, top + canvas->template_width, left, &layer.b);
        if (canvas->state_width)
            draw_plane(canvas, top, left + canvas->template_width, output, canvas->state_zoom, 1,
                       0);
    }
}

cenn_plane draw_member(const Model *model, size_t member, const float *image)
{
    const cenn_classifier_spec *spec = &model->spec;
    const size_t networks = (size_t)(spec->team ? spec->team : spec->classes);
    const Canvas canvas = create_canvas(spec, networks, image != NULL);
    cenn_plane planes[3];
    for (size_t p = 0; p < 3; p++)
        planes[p] = plane_create(spec->rows, spec->cols, CENN_F32, or_exit);
    for (size_t c = 0; image && c < spec->rows * spec->cols; c++)
        ((float *)planes[0].data)[c] =
            (image[c] - spec->background) / (spec->foreground - spec->background);
    for (size_t n = 0; n < networks; n++) {
        const size_t part = spec->team ? member : n * (size_t)spec->ensemble + member;
        draw_network(&canvas, GAP + n * canvas.row_height, model, part, spec->team ? n : 0, planes);
    }
    for (size_t p = 0; p < 3; p++)
        free(planes[p].data);
    return canvas.picture;
}
