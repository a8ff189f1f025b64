/* Patterns and weights, with every field kept current and the wrong patterns marked. */
#ifndef CENN_SOLVERS_COMMITTEE_LESSON_H
#define CENN_SOLVERS_COMMITTEE_LESSON_H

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
} Lesson;

/* The weights start at zero. False if out of memory; release it either way. */
bool cenn_lesson_init(Lesson *lesson, const int *table, size_t hidden, const cenn_plane *patterns,
                      const int *labels, size_t largest_batch);
void cenn_lesson_release(Lesson *lesson);

/* The weights without their padding. */
static inline cenn_plane lesson_weights(const Lesson *lesson)
{
    cenn_plane weights = lesson->weights;
    weights.cols = lesson->columns.rows;
    return weights;
}

void cenn_lesson_set_weights(Lesson *lesson, const cenn_plane *weights);

/* Works the fields out from the weights, which also sheds the rounding of many moves. */
void cenn_lesson_refresh(Lesson *lesson);

/* Finds the wrong patterns. Those of zeros always are, and are left out. */
void cenn_lesson_mark(Lesson *lesson);

/* The wrong pattern that has `rank` others before it. It is unmarked, so as not to come again. */
uint32_t cenn_lesson_pop_wrong(Lesson *lesson, size_t rank);

/* Chooses the patterns that moves are made of. */
void cenn_lesson_take(Lesson *lesson, const uint32_t *patterns, size_t count);

/* Adds to a unit's weights the batch's patterns, each times its factor. */
void cenn_lesson_move(Lesson *lesson, int unit, const double *factors);

static inline double field_of(const Lesson *lesson, int unit, size_t pattern)
{
    return value_at(&lesson->fields, (size_t)unit, pattern);
}

#endif
