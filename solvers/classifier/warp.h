/* Random distortions of an image, such as set one hand apart from another. */
#ifndef CENN_SOLVERS_CLASSIFIER_WARP_H
#define CENN_SOLVERS_CLASSIFIER_WARP_H

#include "solvers/classifier/basis.h"
#include "solvers/random.h"

typedef struct {
    cenn_plane source; /* for the caller to fill; 0 is the background */
    cenn_plane framed; /* the source with zeros around it */
    LinearBasis down, across;
    cenn_plane knot_rows, places[2];
} Warp;

/* False if out of memory. Release it either way. */
bool cenn_warp_init(Warp *warp, size_t rows, size_t cols);

void cenn_warp_release(Warp *warp);

/* Strength 0 copies the source, but for rounding. */
void cenn_warp_apply(const Warp *warp, double strength, Random *random, const cenn_plane *out);

#endif
