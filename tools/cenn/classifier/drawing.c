#include "tools/cenn/classifier/drawing.h"

#include "solvers/classifier/part.h"
#include "solvers/views.h"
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
    cenn_kernels(CENN_F32)->rescale(0, -1, &c.picture, &c.picture);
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

static void draw_template(const Canvas *canvas, size_t top, size_t left, const float *taps,
                          size_t k)
{
    const cenn_plane plane = cenn_plane_f32(taps, k, k, (ptrdiff_t)k);
    const double largest = cenn_kernels(CENN_F32)->largest(&plane);
    draw_plane(canvas, top, left, &plane, canvas->template_zoom, largest > 0 ? 1 / largest : 0, 0);
}

static void draw_network(const Canvas *canvas, size_t top, const Part *part, const float *weights)
{
    const cenn_classifier_spec *spec = part->spec;
    const size_t k = (size_t)spec->k;
    const Stack stack = cenn_part_stack(part, 0, weights);
    cenn_stack_forward(&stack);
    if (canvas->state_width)
        draw_plane(canvas, top, GAP, &part->images, canvas->state_zoom, 2, -1);
    size_t left = 2 * (size_t)GAP + canvas->state_width;
    for (int t = 0; t < spec->layers;
         t++, left += GAP + canvas->template_width + canvas->state_width) {
        const float *b = weights + weight_offset(spec, t, PIECE_B);
        const cenn_plane output = numbers_of(&part->group, stack_output(&stack, t));
        if (t > 0)
            draw_template(canvas, top, left, weights + weight_offset(spec, t, PIECE_A), k);
        draw_template(canvas, top + canvas->template_width, left, b, k);
        if (canvas->state_width)
            draw_plane(canvas, top, left + canvas->template_width, &output, canvas->state_zoom, 1,
                       0);
    }
}

cenn_plane draw_member(const Model *model, size_t member, const float *image)
{
    const cenn_classifier_spec *spec = &model->spec;
    const size_t networks = (size_t)(spec->team ? spec->team : spec->classes);
    const size_t spacing = weights_per_network(spec) * (spec->team ? 1 : (size_t)spec->ensemble);
    const Canvas canvas = create_canvas(spec, networks, image != NULL);
    cenn_classifier_spec alone = *spec; /* one network at a time, with all of its outputs */
    alone.team = 0;
    Part part;
    if (!cenn_part_init(&part, &alone, FOR_TRAINING)) {
        cenn_part_release(&part);
        allocated(NULL);
    }
    if (image)
        cenn_part_rescale(&part, image, &part.images);
    cenn_part_load(&part, 1);
    for (size_t n = 0; n < networks; n++)
        draw_network(&canvas, GAP + n * canvas.row_height, &part,
                     model->weights + member * weights_per_part(spec) + n * spacing);
    cenn_part_release(&part);
    return canvas.picture;
}
