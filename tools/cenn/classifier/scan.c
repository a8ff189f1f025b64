#include "tools/cenn/classifier/scan.h"

#include <stdlib.h>

#include "tools/cenn/classifier/ink.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/image/resample.h"

/* Of the scale from white to black, which is 2 long. */
static const double least_contrast = 0.1;

typedef struct {
    double paper, ink;
} Levels;

static Levels find_levels(const cenn_plane *picture, InkShade shade)
{
    const float *cells = picture->data;
    float darkest = -1, lightest = 1;
    for (size_t c = 0; c < picture->rows * picture->cols; c++) {
        darkest = cells[c] > darkest ? cells[c] : darkest;
        lightest = cells[c] < lightest ? cells[c] : lightest;
    }
    const double paper = paper_level(picture);
    const bool dark = shade == INK_AUTO ? darkest - paper >= paper - lightest : shade == INK_DARK;
    return (Levels){paper, dark ? darkest : lightest};
}

/* A window of the model's proportions, in whose middle the ink spans what it did in training. */
static Box window_around(Box ink, const Model *model)
{
    const size_t rows = model->spec.rows, cols = model->spec.cols;
    const double scale = box_extent(ink, rows, cols) / model->extent;
    const ptrdiff_t height = max_index(lrint(scale * (double)rows), 1),
                    width = max_index(lrint(scale * (double)cols), 1);
    const ptrdiff_t top = ink.rows.from - (height - length_of(ink.rows)) / 2,
                    left = ink.cols.from - (width - length_of(ink.cols)) / 2;
    return (Box){{top, top + height}, {left, left + width}};
}

/* Fills `out` with shares of ink. */
static void fit(const char *path, const cenn_plane *picture, Levels levels, const Model *model,
                float *out)
{
    if (fabs(levels.ink - levels.paper) < least_contrast)
        fail("%s: no ink stands out from the paper", path);
    const Box ink = ink_box(picture, levels.paper, levels.ink), window = window_around(ink, model);
    const size_t shape[] = {(size_t)length_of(window.rows), (size_t)length_of(window.cols)};
    check_image_size(path, shape[0], shape[1]);
    const cenn_plane cut = image_create(shape[0], shape[1], CENN_F32);
    for (ptrdiff_t i = ink.rows.from; i < ink.rows.to; i++) {
        for (ptrdiff_t j = ink.cols.from; j < ink.cols.to; j++) {
            const double level = value_at(picture, (size_t)i, (size_t)j);
            set_value(&cut, (size_t)(i - window.rows.from), (size_t)(j - window.cols.from),
                      fmax((level - levels.paper) / (levels.ink - levels.paper), 0));
        }
    }
    const size_t grid[] = {model->spec.rows, model->spec.cols};
    resample(cut.data, shape, grid, out);
    free(cut.data);

    /* A fine pen turns grey as the picture shrinks. */
    const Kernels *kernels = cenn_kernels(CENN_F32);
    const cenn_plane result = cenn_plane_f32(out, 1, grid[0] * grid[1], 0);
    kernels->rescale(1 / kernels->largest(&result), 0, &result, &result);
}

Dataset scan_read(const char *path, const Model *model, InkShade shade)
{
    const cenn_classifier_spec *spec = &model->spec;
    const cenn_plane picture = image_read(path, CENN_F32);
    const Levels levels = find_levels(&picture, shade);
    const Dataset scan = {path, 1, spec->rows * spec->cols,
                          .images = allocate(spec->rows * spec->cols, sizeof(float))};
    const bool fits = picture.rows == spec->rows && picture.cols == spec->cols;
    const bool dark = shade == INK_AUTO ? levels.ink >= levels.paper : shade == INK_DARK;
    if (!fits) {
        fit(path, &picture, levels, model, scan.images);
        warn("%s: %zux%zu, so its ink was cut out and scaled to %zux%zu", path, picture.rows,
             picture.cols, spec->rows, spec->cols);
    }
    for (size_t c = 0; c < scan.cells; c++) {
        const double ink =
            fits ? (1 + (dark ? 1.0 : -1.0) * ((float *)picture.data)[c]) / 2 : scan.images[c];
        scan.images[c] =
            (float)(spec->background + ink * ((double)spec->foreground - spec->background));
    }
    free(picture.data);
    return scan;
}
