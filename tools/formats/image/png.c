/* libpng's low-level interface, since the simple one applies gamma. */
#include <png.h>
#include <stdint.h>
#include <stdlib.h>

#include "tools/formats/error.h"
#include "tools/formats/image/codecs.h"

static void on_error(png_structp png, png_const_charp message)
{
    fail("%s: damaged or cut short: %s", (const char *)png_get_error_ptr(png), message);
}

/* Warnings are about profiles and text, which are not used. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static double sample_at(const png_byte *pixel, size_t channel)
{
    return pixel[2 * channel] << 8 | pixel[2 * channel + 1];
}

/* An interlaced image comes as seven smaller ones, so one row of memory is always enough. */
static void read_pass(png_structp png, const cenn_plane *image, png_byte *row, int pass)
{
    const size_t top = pass < 0 ? 0 : PNG_PASS_START_ROW(pass);
    const size_t left = pass < 0 ? 0 : PNG_PASS_START_COL(pass);
    const size_t down = pass < 0 ? 1 : PNG_PASS_ROW_OFFSET(pass);
    const size_t across = pass < 0 ? 1 : PNG_PASS_COL_OFFSET(pass);
    for (size_t i = top; i < image->rows && left < image->cols; i += down) {
        png_read_row(png, row, NULL);
        const png_byte *pixel = row;
        for (size_t j = left; j < image->cols; j += across, pixel += 8)
            set_value(image, i, j,
                      cell_of_pixel(sample_at(pixel, 0), sample_at(pixel, 1), sample_at(pixel, 2),
                                    sample_at(pixel, 3), UINT16_MAX));
    }
}

cenn_plane decode_png(FILE *file, const char *path, cenn_type type)
{
    png_structp png = allocated(
        png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)path, on_error, on_warning));
    png_infop info = allocated(png_create_info_struct(png));
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    const size_t rows = png_get_image_height(png, info), cols = png_get_image_width(png, info);
    check_image_size(path, rows, cols);
    png_set_expand_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    png_read_update_info(png, info);

    const cenn_plane image = image_create(rows, cols, type);
    png_byte *row = allocate(png_get_rowbytes(png, info), 1);
    if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE)
        read_pass(png, &image, row, -1);
    else
        for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
            read_pass(png, &image, row, pass);
    png_read_end(png, NULL);
    free(row);
    png_destroy_read_struct(&png, &info, NULL);
    return image;
}

void encode_png(FILE *file, const char *path, const cenn_plane *image)
{
    png_structp png = allocated(
        png_create_write_struct(PNG_LIBPNG_VER_STRING, (void *)path, on_error, on_warning));
    png_infop info = allocated(png_create_info_struct(png));
    png_init_io(png, file);
    png_set_user_limits(png, MAX_IMAGE_SIDE, MAX_IMAGE_SIDE);
    png_set_IHDR(png, info, (png_uint_32)image->cols, (png_uint_32)image->rows, 8,
                 PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_byte *row = allocate(image->cols, 1);
    for (size_t i = 0; i < image->rows; i++) {
        for (size_t j = 0; j < image->cols; j++)
            row[j] = level_of_cell(value_at(image, i, j));
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    free(row);
    png_destroy_write_struct(&png, &info);
}
