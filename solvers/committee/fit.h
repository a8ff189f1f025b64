/* Patterns and weights, with every field kept current and the wrong patterns marked. */
#ifndef CENN_SOLVERS_COMMITTEE_FIT_H
#define CENN_SOLVERS_COMMITTEE_FIT_H

#include "solvers/committee/checks.h"
#include "solvers/committee/logic.h"

typedef struct {
    const Kernels *kernels;
    Logic logic;
    size_t count, words; /* patterns, and words for a bit each */
    const int *labels;
    /* Rows are padded with zeros to whole vectors. */
    cenn_plane patterns; /* of length 1 and times their labels */
    cenn_plane columns;  /* the same, transposed */
    cenn_plane weights, fields;
    cenn_plane taken;              /* the batch's patterns, where there is no whole Gram matrix */
    cenn_plane gram;               /* all of it, or the batch's rows: the results are the same */
    uint64_t *positive, *negative; /* the fields' signs, unit after unit */
    uint64_t *learnable[2];        /* the patterns of each label that are not zero */

    uint64_t *wrong;
    uint8_t *wrong_in_word;
    size_t wrong_count, zero_count;

    size_t batch_size, batch[CENN_MAX_BATCH], gram_rows[CENN_MAX_BATCH];
} Fit;

/* The weights start at zero. False if out of memory; release it either way. */
bool cenn_fit_init(Fit *fit, const int *table, size_t hidden, const cenn_plane *patterns,
                   const int *labels, size_t largest_batch);
void cenn_fit_release(Fit *fit);

/* The weights without their padding. */
static inline cenn_plane fit_weights(const Fit *fit)
{
    cenn_plane weights = fit->weights;
    weights.cols = fit->columns.rows;
    return weights;
}

void cenn_fit_set_weights(Fit *fit, const cenn_plane *weights);

/* Works the fields out from the weights, which also sheds the rounding of many moves. */
void cenn_fit_refresh(Fit *fit);

/* Finds the wrong patterns. Those of zeros always are, and are left out. */
void cenn_fit_mark(Fit *fit);

/* The wrong pattern that has `rank` others before it. It is unmarked, so as not to come again. */
uint32_t cenn_fit_pop_wrong(Fit *fit, size_t rank);

/* Chooses the patterns that moves are made of. */
void cenn_fit_take(Fit *fit, const uint32_t *patterns, size_t count);

/* Adds to a unit's weights the batch's patterns, each times its factor. */
void cenn_fit_move(Fit *fit, int unit, const double *factors);

static inline double field_of(const Fit *fit, int unit, size_t pattern)
{
    return value_at(&fit->fields, (size_t)unit, pattern);
}

#endif
