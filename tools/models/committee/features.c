#include "tools/models/committee/features.h"

#include <cenn/kernels.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "tools/formats/image/resample.h"

const char *const feature_names[] = {"raw", "grey", "hough", NULL};

enum {
    PIXELS = HOUGH_SIDE * HOUGH_SIDE,
    LINES = HOUGH_SIDE * HOUGH_SIDE,
    CURVES = LINES + PIXELS * HOUGH_RADII,
    LEAST_RADIUS = 2
};

static size_t line_bins(const Features *f)
{
    return f->lines[0] * f->lines[1];
}

size_t features_count(const Features *f)
{
    return f->kind == FEATURES_RAW ? f->shape[0] * f->shape[1]
           : f->kind == FEATURES_GREY
               ? f->grid[0] * f->grid[1]
               : line_bins(f) + f->circles[0] * f->circles[1] * f->circles[2];
}

/*
 * The distance from a pixel to a curve. Lines are numbered first, by angle and then offset. Circles
 * follow, by centre and then radius.
 */
static double distance_to(size_t curve, size_t pixel)
{
    const size_t row = pixel / HOUGH_SIDE, col = pixel % HOUGH_SIDE;
    const double middle = (HOUGH_SIDE - 1) / 2.0;
    if (curve < LINES) {
        const size_t turn = curve / HOUGH_SIDE, offset = curve % HOUGH_SIDE;
        const double angle = M_PI * (double)turn / HOUGH_SIDE;
        return ((double)col - middle) * cos(angle) + ((double)row - middle) * sin(angle) -
               ((double)offset - middle);
    }
    const size_t centre = (curve - LINES) / HOUGH_RADII, centre_row = centre / HOUGH_SIDE;
    const double dy = (double)row - (double)centre_row,
                 dx = (double)col - (double)(centre % HOUGH_SIDE);
    return sqrt(dy * dy + dx * dx) - (double)(LEAST_RADIUS + (curve - LINES) % HOUGH_RADII);
}

/*
 * Makes the table of each pixel's vote for each curve, scaled so that a fully inked curve gets 1.
 */
static cenn_plane create_ballots(Messages *messages)
{
    const cenn_plane ballots = plane_create(PIXELS, CURVES, CENN_F32, messages);
    for (size_t curve = 0; ballots.data && curve < CURVES; curve++) {
        const double radius = (double)(LEAST_RADIUS + curve % HOUGH_RADII);
        const double length = curve < LINES ? HOUGH_SIDE : 2 * M_PI * radius;
        for (size_t pixel = 0; pixel < PIXELS; pixel++) {
            /*
             * The rounding hides the last digits, in which libm's sin and cos differ by platform.
             */
            const double vote = round(256 * fmax(0, 1 - fabs(distance_to(curve, pixel)))) / 256;
            set_cell(&ballots, pixel, curve, vote / length);
        }
    }
    return ballots;
}

static size_t bin_of(const Features *f, size_t curve)
{
    if (curve < LINES)
        return curve / HOUGH_SIDE * f->lines[0] / HOUGH_SIDE * f->lines[1] +
               curve % HOUGH_SIDE * f->lines[1] / HOUGH_SIDE;
    const size_t centre = (curve - LINES) / HOUGH_RADII;
    const size_t place = centre / HOUGH_SIDE * f->circles[0] / HOUGH_SIDE * f->circles[1] +
                         centre % HOUGH_SIDE * f->circles[1] / HOUGH_SIDE;
    return line_bins(f) + place * f->circles[2] + curve % HOUGH_RADII * f->circles[2] / HOUGH_RADII;
}

/* A bin keeps its best curve. Summing them would be just another linear map of the image. */
static void pool_votes(const Features *f, const cenn_plane *ballots, const float *image,
                       float *bins)
{
    float ink[PIXELS], votes[CURVES] = {0}, lowest = INFINITY;
    resample(image, f->shape, (size_t[]){HOUGH_SIDE, HOUGH_SIDE}, ink);
    for (size_t pixel = 0; pixel < PIXELS; pixel++)
        lowest = fminf(lowest, ink[pixel]);
    const cenn_plane curves = cenn_plane_f32(votes, 1, CURVES, 0);
    /* Each pixel adds its votes, weighted by its ink above the lowest level. */
    for (size_t pixel = 0; pixel < PIXELS; pixel++) {
        const cenn_plane ballot = plane_rows(ballots, pixel, 1);
        if (ink[pixel] > lowest && cenn_update(lowest - ink[pixel], &ballot, &curves) != CENN_OK)
            votes[0] = INFINITY; /* the difference overflowed, and so must the features */
    }
    memset(bins, 0, features_count(f) * sizeof *bins);
    for (size_t curve = 0; curve < CURVES; curve++) {
        float *bin = &bins[bin_of(f, curve)];
        *bin = votes[curve] > *bin ? votes[curve] : *bin;
    }
}

bool features_extract(const Features *f, const float *images, const cenn_plane *patterns,
                      Messages *messages)
{
    const cenn_plane ballots =
        f->kind == FEATURES_HOUGH ? create_ballots(messages) : (cenn_plane){0};
    const size_t pixels = f->shape[0] * f->shape[1];
    for (size_t row = 0; row < patterns->rows && !has_failed(messages); row++, images += pixels) {
        float *out = plane_rows(patterns, row, 1).data;
        if (f->kind == FEATURES_HOUGH)
            pool_votes(f, &ballots, images, out);
        else if (f->kind == FEATURES_GREY)
            resample(images, f->shape, f->grid, out);
        else
            memcpy(out, images, pixels * sizeof *images);
    }
    free(ballots.data);
    return !has_failed(messages);
}

/* A feature that never varies is left as it is. */
static float scale_of(const cenn_plane *patterns, size_t j, float centre)
{
    double squares = 0;
    for (size_t row = 0; row < patterns->rows; row++)
        squares += (get_cell(patterns, row, j) - centre) * (get_cell(patterns, row, j) - centre);
    return squares > 0 ? (float)fmin(sqrt((double)patterns->rows / squares), FLT_MAX) : 1;
}

static double applied(const Features *f, size_t j, double value)
{
    return (value - f->centre[j]) * (f->scale ? f->scale[j] : 1);
}

bool features_fit(Features *f, const cenn_plane *patterns, bool scaled, Messages *messages)
{
    const size_t count = features_count(f), rows = patterns->rows;
    f->centre = obtain(messages, count, sizeof *f->centre);
    f->scale = scaled ? obtain(messages, count, sizeof *f->scale) : NULL;
    if (has_failed(messages))
        return false;
    double variance = 0;
    for (size_t j = 0; j < count; j++) {
        double sum = 0;
        for (size_t row = 0; row < rows; row++)
            sum += get_cell(patterns, row, j);
        f->centre[j] = (float)(sum / (double)rows);
        if (f->scale)
            f->scale[j] = scale_of(patterns, j, f->centre[j]);
        for (size_t row = 0; row < rows; row++) {
            const double deviation = applied(f, j, get_cell(patterns, row, j));
            variance += deviation * deviation / (double)rows;
        }
    }
    if (f->constant != 0 && variance > 0) /* half a typical pattern's length */
        f->constant = (float)(sqrt(variance) / 2);
    return true;
}

void features_apply(const Features *f, const cenn_plane *patterns)
{
    const size_t count = features_count(f);
    for (size_t row = 0; row < patterns->rows; row++)
        for (size_t j = 0; j < patterns->cols; j++)
            set_cell(patterns, row, j,
                     j < count ? applied(f, j, get_cell(patterns, row, j)) : f->constant);
}
