/* Runs the packed layer's kernels on every sheet of a grid (see strips.h), on a pool's threads. */
#ifndef CENN_SOLVERS_BATCH_SHEETS_H
#define CENN_SOLVERS_BATCH_SHEETS_H

#include <cenn/batch.h>

#include "solvers/packing/strips.h"

/* `layer` and `out` point into the first sheet. `pool` may be NULL. */
void cenn_sheets_layer(const Strips *strips, cenn_pool *pool, const PackedLayer *layer, void *out);

/* Each sheet's sums and totals go `sums_pitch` vectors after those of the sheet before. */
void cenn_sheets_tap_sums(const Strips *strips, cenn_pool *pool, const TapSums *job,
                          ptrdiff_t sums_pitch);

#endif
