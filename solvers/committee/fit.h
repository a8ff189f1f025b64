/*
 * A committee's patterns and weights during training. A field is the dot product of a unit's
 * weights with a pattern. Every field is kept up to date, and the misclassified patterns are
 * marked.
 */
#ifndef CENN_SOLVERS_COMMITTEE_FIT_H
#define CENN_SOLVERS_COMMITTEE_FIT_H

#include "solvers/committee/checks.h"
#include "solvers/committee/logic.h"

typedef struct {
    const Kernels *kernels;
    Logic logic;
    size_t count, words; /* the number of patterns, and the 64-bit words for one bit each */
    const int *labels;
    /* Rows are padded with zeros to whole vectors. */
    cenn_plane patterns; /* scaled to length 1, and multiplied by their labels */
    cenn_plane columns;  /* the same, transposed */
    cenn_plane weights, fields;
    cenn_plane taken; /* the batch's patterns, where there is no whole Gram matrix */
    cenn_plane gram;  /* the whole Gram matrix or only the batch's rows, with the same results */
    uint64_t *positive, *negative; /* the fields' signs, unit after unit */
    uint64_t *learnable[2]; /* for each label, a bit for each pattern that is not all zeros */

    uint64_t *wrong;
    uint8_t *wrong_in_word;
    size_t wrong_count, zero_count;

    size_t batch_size, batch[CENN_MAX_BATCH], gram_rows[CENN_MAX_BATCH];
} CommitteeFit;

/* The weights start at zero. Returns false if the arena has failed. */
bool cenn_fit_init(CommitteeFit *fit, Arena *arena, const int *table, size_t hidden,
                   const cenn_plane *patterns, const int *labels, size_t largest_batch);

/* The weights without their padding. */
static inline cenn_plane fit_weights(const CommitteeFit *fit)
{
    cenn_plane weights = fit->weights;
    weights.cols = fit->columns.rows;
    return weights;
}

void cenn_fit_set_weights(CommitteeFit *fit, const cenn_plane *weights);

/* Recomputes the fields from the weights, which also drops the rounding errors of many moves. */
void cenn_fit_refresh(CommitteeFit *fit);

/* Marks the misclassified patterns. A pattern of zeros can never be learned, and is not marked. */
void cenn_fit_mark(CommitteeFit *fit);

/* Returns the marked pattern that has `rank` others before it, and unmarks it. */
uint32_t cenn_fit_pop_wrong(CommitteeFit *fit, size_t rank);

/* Sets the batch, which is the list of patterns that the next moves combine. */
void cenn_fit_take(CommitteeFit *fit, const uint32_t *patterns, size_t count);

/* Adds to a unit's weights the batch's patterns, each times its factor. */
void cenn_fit_move(CommitteeFit *fit, int unit, const double *factors);

static inline double field_of(const CommitteeFit *fit, int unit, size_t pattern)
{
    return value_at(&fit->fields, (size_t)unit, pattern);
}

#endif
