#include <netpbm/pam.h>
#include <stddef.h>

#include "tools/formats/error.h"
#include "tools/formats/image/codecs.h"

enum {
    MAX_CHANNELS = 4,
    /* PAM_STRUCT_SIZE(tuple_type), but that macro goes through a null pointer. */
    PAM_LENGTH = offsetof(struct pam, tuple_type) + sizeof((struct pam){0}.tuple_type)
};

static const char *current_path; /* libnetpbm's handler takes no context */

static void on_error(const char *message)
{
    fail("%s: damaged or cut short: %s", current_path, message);
}

static void start(const char *path)
{
    current_path = path;
    pm_init("cenn", 0);
    pm_setusererrormsgfn(on_error);
}

cenn_plane decode_netpbm(FILE *file, const char *path, cenn_type type)
{
    struct pam pam;
    start(path);
    pnm_readpaminit(file, &pam, PAM_LENGTH);
    check_image_size(path, (size_t)pam.height, (size_t)pam.width);
    if (pam.depth > MAX_CHANNELS)
        fail("%s: %u channels are neither grey nor colour", path, pam.depth);
    const size_t colour = pam.depth >= 3;
    const bool has_alpha = pam.depth % 2 == 0;
    const cenn_plane image = image_create((size_t)pam.height, (size_t)pam.width, type);
    tuple *row = pnm_allocpamrow(&pam);
    for (size_t i = 0; i < image.rows; i++) {
        pnm_readpamrow(&pam, row);
        for (size_t j = 0; j < image.cols; j++)
            set_value(&image, i, j,
                      cell_of_pixel((double)row[j][0], (double)row[j][colour],
                                    (double)row[j][2 * colour],
                                    (double)(has_alpha ? row[j][pam.depth - 1] : pam.maxval),
                                    (double)pam.maxval));
    }
    pnm_freepamrow(row);
    return image;
}

void encode_netpbm(FILE *file, const char *path, const cenn_plane *image, bool bitmap)
{
    struct pam pam = {.size = sizeof pam,
                      .len = PAM_LENGTH,
                      .file = file,
                      .format = bitmap ? RPBM_FORMAT : RPGM_FORMAT,
                      .height = (int)image->rows,
                      .width = (int)image->cols,
                      .depth = 1,
                      .maxval = bitmap ? 1 : 255};
    start(path);
    pnm_writepaminit(&pam);
    tuple *row = pnm_allocpamrow(&pam);
    for (size_t i = 0; i < image->rows; i++) {
        for (size_t j = 0; j < image->cols; j++) {
            const double value = value_at(image, i, j);
            row[j][0] = bitmap ? value <= 0 : level_of_cell(value);
        }
        pnm_writepamrow(&pam, row);
    }
    pnm_freepamrow(row);
}
