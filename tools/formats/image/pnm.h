/* PBM, PGM, PPM and PAM, which are read from a stream frame by frame. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_PNM_H
#define CENN_TOOLS_FORMATS_IMAGE_PNM_H

#include "tools/formats/image/pixels.h"
#include "tools/formats/input.h"

bool is_pnm(Input *input);

/* Decodes one frame. It reads nothing beyond it, so that it never waits on a pipe for the next. */
void pnm_decode(Input *input, Raster *raster);

/* Skips to the next frame, if there is one. */
bool pnm_has_more(Input *input);

/* Encodes a PBM of 1 bit, or a PGM of 8 or 16. The caller frees it. NULL means no memory. */
unsigned char *pnm_encode(const cenn_plane *image, int depth, size_t *size);

#endif
