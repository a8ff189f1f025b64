/* Pictures as data: a file of them, or a folder with a folder for each class. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/formats/data/readers.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/image/resample.h"

static cenn_plane transposed(cenn_plane picture)
{
    const cenn_plane turned = plane_create(picture.cols, picture.rows, CENN_F32, or_exit);
    transpose(picture.data, picture.rows, picture.cols, turned.data);
    free(picture.data);
    return turned;
}

/* The first picture sets the size, unless one was asked for. Returns whether this one has it. */
static bool take_shape(Collector *collector, const cenn_plane *picture, const char *path)
{
    Dataset *d = &collector->dataset;
    const size_t *wanted = collector->layout.shape;
    const bool may_scale = wanted[0] > 1 || collector->layout.fit_picture;
    if (d->count == 0) {
        d->shape[0] = may_scale ? wanted[0] : picture->rows;
        d->shape[1] = may_scale ? wanted[1] : picture->cols;
        d->pixels = d->shape[0] * d->shape[1];
    }
    const bool fits = picture->rows == d->shape[0] && picture->cols == d->shape[1];
    if (wanted[0] && d->pixels != collector->wanted_pixels)
        fail("%s: %zu pixels, but expected %zu", path, d->pixels, collector->wanted_pixels);
    if (!fits && !may_scale)
        fail("%s: %zux%zu, but those before it are %zux%zu; --shape would scale them all", path,
             picture->rows, picture->cols, d->shape[0], d->shape[1]);
    return fits;
}

static void add_pictures(Collector *collector, Input *input, const char *label)
{
    const DatasetLayout *layout = &collector->layout;
    Dataset *d = &collector->dataset;
    do {
        cenn_plane picture = image_next(input, CENN_F32, true);
        picture = layout->transposed ? transposed(picture) : picture;
        const bool fits = take_shape(collector, &picture, input->path);
        float *image = collect_image(collector, d->count + 1);
        if (layout->fit_picture) {
            d->is_fitted = true;
            layout->fit_picture(layout->context, input->path, &picture, image);
        } else {
            resample(picture.data, (size_t[]){picture.rows, picture.cols}, d->shape, image);
            for (size_t c = 0; c < d->pixels; c++) /* 16 bits hold every level of 8 exactly */
                image[c] = (float)level_of_cell(image[c], UINT16_MAX) / (UINT16_MAX / UINT8_MAX);
        }
        if (!fits && !collector->has_scaled)
            warn("%s: %zux%zu, so %s scaled to %zux%zu", input->path, picture.rows, picture.cols,
                 layout->fit_picture ? "its ink was cut out and" : "it was", d->shape[0],
                 d->shape[1]);
        collector->has_scaled |= !fits;
        free(picture.data);
        collect_label(collector, label, input->path, 1);
    } while (image_follows(input));
}

void pictures_read(Collector *collector, Input *input)
{
    if (collector->dataset.labels && !collector->layout.labels_path)
        fail("%s: a picture has no label; give a folder with a folder for each class", input->path);
    add_pictures(collector, input, "");
}

/* Skips hidden files, and those that file managers leave behind. */
static int is_wanted(const struct dirent *entry)
{
    return *entry->d_name != '.' &&
           !is_among(entry->d_name, (const char *[]){"Thumbs.db", "desktop.ini", "__MACOSX", NULL});
}

static void add_file(Collector *collector, const char *path, const char *label)
{
    Input input;
    input_open(&input, path, or_exit);
    if (!is_picture(&input))
        warn("%s: skipped, as it is no picture", path);
    else if (!label && collector->dataset.labels)
        warn("%s: skipped, as it is in no class's folder", path);
    else
        add_pictures(collector, &input, label);
    input_close(&input);
}

/* `label` is NULL in the top folder. */
static void add_folder(Collector *collector, const char *folder,
                       const char *label) /* NOLINT(misc-no-recursion): one level */
{
    struct dirent **entries;
    const size_t before = collector->dataset.count;
    const int count = scandir(folder, &entries, is_wanted, alphasort);
    if (count < 0)
        fail_to("read", folder, errno);
    for (int e = 0; e < count; e++) {
        char path[PATH_MAX];
        struct stat status;
        if (snprintf(path, sizeof path, "%s/%s", folder, entries[e]->d_name) >= (int)sizeof path)
            fail_to("read", folder, ENAMETOOLONG);
        if (stat(path, &status) != 0)
            fail_to("read", path, errno);
        if (S_ISDIR(status.st_mode) && label)
            fail("%s: a folder inside a class's folder; give the one that holds the classes", path);
        if (S_ISDIR(status.st_mode))
            add_folder(collector, path, entries[e]->d_name);
        else if (S_ISREG(status.st_mode) && status.st_size > 0)
            add_file(collector, path, label);
        else
            warn("%s: skipped, as it is empty", path);
        free(entries[e]);
    }
    free(entries);
    if (collector->dataset.count == before)
        (label ? warn : fail)("%s: no pictures%s", folder,
                              label ? ", so it is no class" : " in a folder for each class");
}

void folder_read(Collector *collector, const char *path)
{
    if (collector->layout.labels_path)
        fail_usage("%s takes its labels from its folders' names, and from no file", path);
    add_folder(collector, path, NULL);
}
