/* PBM, PGM, PPM and PAM, which are read from a stream frame by frame. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_PNM_H
#define CENN_TOOLS_FORMATS_IMAGE_PNM_H

#include "tools/formats/image/pixels.h"
#include "tools/formats/input.h"

bool is_pnm(Input *input);

/* One frame, and not a byte beyond it. */
void pnm_decode(Input *input, Raster *raster);

/* Skips to the next frame, if there is one. */
bool pnm_has_more(Input *input);

/* A PBM of 1 bit, or a PGM of 8 or 16. The caller frees it. NULL if there is no memory. */
unsigned char *pnm_encode(const cenn_plane *image, int depth, size_t *size);

#endif
