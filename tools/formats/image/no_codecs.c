#include "tools/formats/image/codecs.h"

static bool lacks(const char *format, const char *path, Messages *messages)
{
    return refuse(messages, "%s: this cenn was built without the libraries for %s", path, format);
}

#define NO_DECODER(name, format)                                       \
    bool name(const unsigned char *bytes, size_t size, Raster *raster) \
    {                                                                  \
        (void)bytes, (void)size;                                       \
        return lacks(format, raster->path, raster->messages);          \
    }
#define NO_WRITER(name, format)                                              \
    bool name(const GreyImage *levels, const char *path, Messages *messages) \
    {                                                                        \
        (void)levels;                                                        \
        return lacks(format, path, messages);                                \
    }

NO_DECODER(jpeg_decode, "JPEG")
NO_DECODER(png_decode, "PNG")
NO_DECODER(tiff_decode, "TIFF")
NO_WRITER(png_write, "PNG")
NO_WRITER(tiff_write, "TIFF")
