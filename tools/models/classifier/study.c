#include "tools/models/classifier/study.h"

#include <inttypes.h>
#include <strings.h>

#include "tools/formats/median.h"
#include "tools/models/classifier/ink.h"
#include "tools/models/random.h"

enum {
    SAMPLED_IMAGES = 255,
    IMAGES_TO_JUDGE_BY = 10,
    IMAGES_AN_OUTLIER = 20
};

static void check_labels(const Dataset *data, Messages *messages)
{
    const size_t classes = json_array_size(data->labels);
    if (classes < 2)
        refuse(messages,
               "%s: every label is %s, so there is nothing to tell apart; see --label-column",
               data->path, label_text(json_array_get(data->labels, 0)).text);
    for (size_t a = 0; a < classes; a++) {
        const char *word = json_string_value(json_array_get(data->labels, a));
        for (size_t b = a + 1; word && word[1] && b < classes; b++) /* 'a' and 'A' do differ */
            if (strcasecmp(word, json_string_value(json_array_get(data->labels, b))) == 0)
                caution(messages, "%s: the labels '%s' and '%s' are two classes", data->path, word,
                        json_string_value(json_array_get(data->labels, b)));
    }
}

/* A label that occurs only once is often a typing error, or a row of totals. */
static void warn_of_lone_label(const Dataset *data, Messages *messages)
{
    const size_t classes = json_array_size(data->labels);
    size_t *sizes = obtain(messages, classes, sizeof *sizes), row = 0;
    if (!sizes)
        return;
    for (size_t i = 0; i < data->count; i++)
        sizes[data->classes[i]]++;
    while (row < data->count && sizes[data->classes[row]] > 1)
        row++;
    if (row < data->count && data->count > 2 * classes)
        caution(messages, "%s:%zu: no other image has the label '%s'", data->path, data->lines[row],
                label_text(json_array_get(data->labels, (size_t)data->classes[row])).text);
    free(sizes);
}

/* One stray value would become the level of the ink or the paper, and squeeze all the others. */
static void warn_of_outlier(const Dataset *data, Messages *messages)
{
    const size_t count = data->count, spared = 1 + count / IMAGES_AN_OUTLIER;
    if (count < IMAGES_TO_JUDGE_BY)
        return;
    double *lows = obtain(messages, 2 * count, sizeof *lows);
    if (!lows)
        return;
    double *highs = lows + count;
    size_t lowest = 0, highest = 0;
    for (size_t i = 0; i < count; i++) {
        const float *image = data->images + i * data->pixels;
        float low = *image, high = *image;
        for (size_t c = 0; c < data->pixels; c++) {
            low = image[c] < low ? image[c] : low;
            high = image[c] > high ? image[c] : high;
        }
        lows[i] = low;
        highs[i] = high;
        lowest = low < lows[lowest] ? i : lowest;
        highest = high > highs[highest] ? i : highest;
    }
    qsort(lows, count, sizeof *lows, ascending);
    qsort(highs, count, sizeof *highs, ascending);
    const double low = lows[spared], high = highs[count - 1 - spared];
    const double below = low - data->lowest, above = data->highest - high;
    free(lows);
    if (high > low && fmax(below, above) > high - low)
        caution(
            messages,
            "%s:%zu: a pixel is %g, though nearly all are from %g to %g; it will spoil their scale",
            data->path, data->lines[above > below ? highest : lowest],
            above > below ? data->highest : data->lowest, low, high);
}

/*
 * Sets the range and the ink's extent. The background is the end of the range nearer to the edges.
 */
static void measure_ink(Model *model, const Dataset *data, Messages *messages)
{
    cenn_classifier_spec *spec = &model->spec;
    const size_t count = data->count < SAMPLED_IMAGES ? data->count : SAMPLED_IMAGES;
    cenn_plane images[SAMPLED_IMAGES];
    double measures[SAMPLED_IMAGES];
    for (size_t s = 0; s < count; s++) {
        images[s] = cenn_plane_f32(data->images + s * data->count / count * data->pixels,
                                   spec->rows, spec->cols, (ptrdiff_t)spec->cols);
        measures[s] = paper_level(&images[s], messages);
    }
    const bool inverted = median(measures, count) > 0.25 * data->lowest + 0.75 * data->highest;
    spec->background = inverted ? data->highest : data->lowest;
    spec->foreground = inverted ? data->lowest : data->highest;
    for (size_t s = 0; s < count; s++)
        measures[s] = box_extent(ink_box(&images[s], spec->background, spec->foreground, messages),
                                 spec->rows, spec->cols);
    const double extent = median(measures, count);
    model->extent = extent > 0 ? (float)extent : 1;
}

bool fit_model_to_data(Model *model, const Dataset *data, Messages *messages)
{
    cenn_classifier_spec *spec = &model->spec;
    check_labels(data, messages);
    warn_of_lone_label(data, messages);
    model->labels = json_incref(data->labels);
    model->columns = json_incref(data->columns);
    spec->classes = (int)json_array_size(data->labels);
    if (!spec->rows) {
        spec->rows = data->shape[0];
        spec->cols = data->shape[1];
    }
    if (spec->rows > CENN_MAX_IMAGE_SIDE || spec->cols > CENN_MAX_IMAGE_SIDE)
        return refuse(messages, "%s: past the limit of %d pixels a side", data->path,
                      CENN_MAX_IMAGE_SIDE);
    if (data->lowest == data->highest)
        return refuse(messages, "%s: every pixel is %g", data->path, data->lowest);
    warn_of_outlier(data, messages);
    measure_ink(model, data, messages);
    return !has_failed(messages);
}

static void swap_images(Dataset *data, size_t a, size_t b)
{
    for (size_t c = 0; c < data->pixels; c++) {
        const float pixel = data->images[a * data->pixels + c];
        data->images[a * data->pixels + c] = data->images[b * data->pixels + c];
        data->images[b * data->pixels + c] = pixel;
    }
    const size_t line = data->lines[a];
    const int class = data->classes[a];
    data->lines[a] = data->lines[b];
    data->classes[a] = data->classes[b];
    data->lines[b] = line;
    data->classes[b] = class;
}

size_t hold_out(Dataset *data, double share, Messages *messages)
{
    size_t *seen = obtain(messages, json_array_size(data->labels), sizeof *seen), kept = 0;
    for (size_t i = 0; i < data->count && share > 0 && seen; i++) {
        const double before = (double)seen[data->classes[i]]++;
        if (floor((before + 1) * share) == floor(before * share))
            swap_images(data, kept++, i);
    }
    free(seen);
    if (kept == data->count)
        refuse(messages, "%s: too few images of each class to hold out %g of them", data->path,
               share);
    return share > 0 ? data->count - kept : 0;
}

Dataset some_images(const Dataset *data, size_t first, size_t count)
{
    Dataset view = *data;
    view.count = count;
    view.images += first * data->pixels;
    view.lines += first;
    view.classes += first;
    return view;
}

json_t *data_fingerprint(const Dataset *data)
{
    uint64_t hash = data->count;
    for (size_t i = 0; i < data->count; i++) {
        hash = mixed_seed(hash, i, (uint64_t)data->classes[i]);
        for (size_t c = 0; c < data->pixels; c++) {
            uint32_t bits;
            memcpy(&bits, &data->images[i * data->pixels + c], sizeof bits);
            hash = (hash ^ bits ^ hash >> 32) * 0x9e3779b97f4a7c15;
        }
    }
    return json_sprintf("%016" PRIx64, hash);
}
