#include "tools/formats/image/image.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/error.h"
#include "tools/formats/image/codecs.h"
#include "tools/formats/output.h"

enum {
    PNG_FIRST_BYTE = 0x89
};

cenn_plane image_read(const char *path, cenn_type type)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    const int first = file ? ungetc(getc(file), file) : EOF;
    if (!file || ferror(file))
        fail("%s: cannot read: %s", path, strerror(errno));
    if (first != PNG_FIRST_BYTE && first != 'P')
        fail("%s: %s", path,
             first == EOF ? "the file is empty" : "not a PNG, PGM, PBM or PPM image");
    const cenn_plane image = (first == 'P' ? decode_netpbm : decode_png)(file, path, type);
    (void)fclose(file);
    return image;
}

static bool ends_in(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

void image_check_output(const char *path)
{
    if (!ends_in(path, ".png") && !ends_in(path, ".pgm") && !ends_in(path, ".pbm"))
        fail_usage("%s: the name of an image to write must end in .png, .pgm or .pbm", path);
    output_check(path);
}

void image_write(const char *path, const cenn_plane *image)
{
    Buffer buffer;
    buffer_open(&buffer);
    if (ends_in(path, ".png"))
        encode_png(buffer.file, path, image);
    else
        encode_netpbm(buffer.file, path, image, ends_in(path, ".pbm"));
    buffer_write(&buffer, path);
}
