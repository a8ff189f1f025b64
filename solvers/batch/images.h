/* The images of a cenn_batch, and the checks of a call that takes batches. */
#ifndef CENN_SOLVERS_BATCH_IMAGES_H
#define CENN_SOLVERS_BATCH_IMAGES_H

#include <cenn/batch.h>

#include "solvers/views.h"

/* Returns one image of the batch. It has no data if the batch has none. */
static inline cenn_plane image_of(const cenn_batch *batch, size_t index)
{
    cenn_plane image = batch->first;
    if (image.data)
        image.data = bytes_at(&image, 0, (ptrdiff_t)index * batch->pitch);
    return image;
}

static inline double cells_of(const cenn_batch *batch)
{
    return (double)batch->count * (double)batch->first.rows * (double)batch->first.cols;
}

/* Check a call's outputs before its inputs. `planes` checks single planes, and has the status. */
typedef struct {
    Checks planes;
    size_t count, output_count;
    AddressSpan outputs[MAX_OUTPUTS + 1];
} BatchChecks;

typedef enum {
    AS_INPUT,
    AS_OUTPUT
} BatchAccess;

/* `like` gives the type, the size and the count that the batches must have. */
void cenn_start_batch_checks(BatchChecks *checks, const cenn_batch *like);

void cenn_check_batch(BatchChecks *checks, const cenn_batch *batch, BatchAccess access);

/* These two check only for overlap with the outputs, and ignore an argument that has no data. */
void cenn_check_memory(BatchChecks *checks, const void *memory, size_t bytes, BatchAccess access);
void cenn_check_plane(BatchChecks *checks, const cenn_plane *plane, BatchAccess access);

/* The batch version of check_layer. */
void cenn_check_batch_layer(BatchChecks *checks, const cenn_layer *layer, const cenn_batch *y,
                            const cenn_batch *u);

static inline bool is_single(const cenn_batch *batch)
{
    return batch && batch->count == 1;
}

#endif
