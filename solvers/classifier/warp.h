/* Random distortions of an image, like the differences between two people's handwriting. */
#ifndef CENN_SOLVERS_CLASSIFIER_WARP_H
#define CENN_SOLVERS_CLASSIFIER_WARP_H

#include "solvers/classifier/basis.h"
#include "solvers/random.h"

typedef struct {
    cenn_plane source; /* the caller writes the image here, with a background of 0 */
    cenn_plane framed; /* the source with zeros around it */
    LinearBasis down, across;
    cenn_plane knot_rows, places[2];
} Warp;

void cenn_warp_init(Warp *warp, Arena *arena, size_t rows, size_t cols);

/* At strength 0 this copies the source, apart from rounding. */
void cenn_warp_apply(const Warp *warp, double strength, Random *random, const cenn_plane *out);

#endif
