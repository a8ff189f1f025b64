#include "tools/cenn/classifier/scan.h"

#include <math.h>
#include <stdlib.h>

#include "tools/formats/error.h"
#include "tools/formats/image/pixels.h"
#include "tools/formats/image/resample.h"
#include "tools/models/classifier/ink.h"

/* The least difference between ink and paper, where white is −1 and black is +1. */
static const double least_contrast = 0.1;
/*
 * Paper counts as grey if it is `least_grey` away from white or black. A picture has plain paper if
 * its edges vary by at most `most_grain` of the contrast.
 */
static const double least_grey = 0.1, most_grain = 0.1;

typedef struct {
    double paper, ink;
} InkLevels;

static InkLevels find_levels(const cenn_plane *picture, InkShade shade)
{
    const float *pixels = picture->data;
    float darkest = -1, lightest = 1;
    for (size_t c = 0; c < picture->rows * picture->cols; c++) {
        darkest = pixels[c] > darkest ? pixels[c] : darkest;
        lightest = pixels[c] < lightest ? pixels[c] : lightest;
    }
    const double paper = paper_level(picture, or_exit);
    const bool dark = shade == INK_AUTO ? darkest - paper >= paper - lightest : shade == INK_DARK;
    return (InkLevels){paper, dark ? darkest : lightest};
}

/*
 * A window with the model's proportions, centred on the ink, which fills it as much as in training.
 */
static InkBox window_around(InkBox ink, const Model *model)
{
    const size_t rows = model->spec.rows, cols = model->spec.cols;
    const double scale = box_extent(ink, rows, cols) / model->extent;
    const ptrdiff_t height = lrint(fmax(scale * (double)rows, 1)),
                    width = lrint(fmax(scale * (double)cols, 1));
    const ptrdiff_t top = ink.rows.first - (height - ink.rows.length) / 2,
                    left = ink.cols.first - (width - ink.cols.length) / 2;
    return (InkBox){{top, height}, {left, width}};
}

/* Crops the picture to its ink and resamples it into `out`, with 0 for paper and 1 for ink. */
static void fit(const char *path, const cenn_plane *picture, InkLevels levels, const Model *model,
                float *out)
{
    if (fabs(levels.ink - levels.paper) < least_contrast)
        fail("%s: no ink stands out from the paper", path);
    const InkBox ink = ink_box(picture, levels.paper, levels.ink, or_exit),
                 window = window_around(ink, model);
    const size_t shape[] = {(size_t)window.rows.length, (size_t)window.cols.length};
    check_image_size(path, shape[0], shape[1], or_exit);
    const cenn_plane cut = plane_create(shape[0], shape[1], CENN_F32, or_exit);
    for (ptrdiff_t i = ink.rows.first; i < ink.rows.first + ink.rows.length; i++) {
        for (ptrdiff_t j = ink.cols.first; j < ink.cols.first + ink.cols.length; j++) {
            const double level = get_cell(picture, (size_t)i, (size_t)j);
            set_cell(&cut, (size_t)(i - window.rows.first), (size_t)(j - window.cols.first),
                     fmax((level - levels.paper) / (levels.ink - levels.paper), 0));
        }
    }
    const size_t grid[] = {model->spec.rows, model->spec.cols};
    resample(cut.data, shape, grid, out);
    free(cut.data);

    /* A fine pen turns grey as the picture shrinks. */
    float darkest = 0;
    for (size_t c = 0; c < grid[0] * grid[1]; c++)
        darkest = fmaxf(darkest, out[c]);
    for (size_t c = 0; c < grid[0] * grid[1]; c++)
        out[c] *= 1 / darkest;
}

/* Whether the model was trained on grey levels from 0 to 255, as pictures and most tables have. */
static bool is_for_levels(const cenn_classifier_spec *spec)
{
    const float low = fminf(spec->background, spec->foreground),
                high = fmaxf(spec->background, spec->foreground);
    return low >= 0 && high <= UINT8_MAX && high - low > UINT8_MAX / 2.0;
}

void scan_picture(const void *scanner, const char *path, const cenn_plane *picture, float *image)
{
    const Model *model = ((const Scanner *)scanner)->model;
    const InkShade shade = ((const Scanner *)scanner)->shade;
    const cenn_classifier_spec *spec = &model->spec;
    InkLevels levels = find_levels(picture, shade);
    const bool fits = picture->rows == spec->rows && picture->cols == spec->cols;
    const double contrast = fabs(levels.ink - levels.paper);
    const bool has_paper = paper_grain(picture, levels.paper, or_exit) <= most_grain * contrast;
    const double end =
        (shade == INK_AUTO ? levels.ink >= levels.paper : shade == INK_DARK) ? 1 : -1;
    if (!fits)
        fit(path, picture, levels, model, image);
    else if (!has_paper || contrast < least_contrast || fabs(levels.paper + end) < least_grey)
        levels = (InkLevels){-end, end};
    const bool as_stored =
        fits && !has_paper && shade == INK_AUTO && is_for_levels(spec); /* a photograph */
    for (size_t c = 0; c < spec->rows * spec->cols; c++) {
        const double pixel = fits ? ((const float *)picture->data)[c] : 0;
        const double ink =
            fits ? fmax((pixel - levels.paper) / (levels.ink - levels.paper), 0) : image[c];
        image[c] = (float)(as_stored ? UINT8_MAX * (1 - pixel) / 2
                                     : spec->background +
                                           ink * ((double)spec->foreground - spec->background));
    }
}
