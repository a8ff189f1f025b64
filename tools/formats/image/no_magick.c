#include "tools/formats/image/magick.h"

void magick_decode(const char *format, const unsigned char *bytes, size_t size, Raster *raster)
{
    (void)bytes, (void)size;
    refuse(raster->messages, "%s: this cenn was built without GraphicsMagick, which reads %s",
           raster->path, format);
}

void magick_write(const char *format, const unsigned char *pgm, size_t size, int depth,
                  const char *path, Messages *messages)
{
    (void)pgm, (void)size, (void)depth;
    refuse(messages, "%s: this cenn was built without GraphicsMagick, which writes %s", path,
           format);
}
