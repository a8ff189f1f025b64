/*
 * The search for a template. Three methods propose candidates, and the real simulator judges them:
 *
 *     margin.c          black and white targets, uncoupled    AdaTron
 *     least_squares.c   grey targets, a linear network        Levenberg-Marquardt
 *     descent.c         anything                              Adam through the transient
 */
#ifndef CENN_SOLVERS_LEARNING_SEARCH_H
#define CENN_SOLVERS_LEARNING_SEARCH_H

#include "solvers/learning/candidate.h"
#include "solvers/progress.h"
#include "solvers/random.h"

enum {
    MAX_SPOTS = 256,
    STARTS = 16,  /* the starting points of one descent, whatever the variant */
    FINALISTS = 3 /* how many of them are judged */
};

typedef struct {
    size_t pair;
    ptrdiff_t row, col;
} Spot;

/* A uniform sample of a stream of cells, kept by reservoir sampling. */
typedef struct {
    size_t seen, count;
    Random random;
    Spot spots[MAX_SPOTS];
} Spots;

typedef struct {
    double wrong, squares; /* summed over all cells; infinite if a run failed or did not settle */
    Spots mistakes;
} Judgement;

typedef struct {
    cenn_learning_options options;
    size_t count;
    const cenn_plane *inputs, *targets;
    double cells;
    bool grey; /* some target is not ±1 */
    bool grey_input;
    double largest_input; /* in magnitude */
    Spots kinds[2][2];    /* by whether the input is black, and whether the target is */
    double work;          /* cells × steps of the runs so far */
    float *state;         /* room for the largest picture */
    Progress progress;
    Candidate best;
    Judgement verdict; /* the best candidate's */
    double margin;     /* the best candidate's */
} TemplateSearch;

/* Call this only on the calling thread. Once it returns true, every run fails. */
static inline bool must_stop(TemplateSearch *search)
{
    progress_advance(&search->progress, 0, 0);
    return search->progress.status;
}

static inline void add_spot(Spots *sample, Spot spot)
{
    const size_t place =
        sample->seen++ < MAX_SPOTS ? sample->count++ : random_below(&sample->random, sample->seen);
    if (place < MAX_SPOTS)
        sample->spots[place] = spot;
}

/* The error of a state. A saturated target asks for `depth`, and any state beyond that is right. */
static inline float miss(float x, float target, float depth)
{
    const bool saturated = target >= 1 || target <= -1;
    const float difference = x - (saturated ? depth * target : target);
    return saturated && difference * target > 0 ? 0 : difference;
}

/* The input or the target at a place that may lie beyond the edge. */
static inline float seen_at(const cenn_plane *picture, cenn_boundary boundary, ptrdiff_t i,
                            ptrdiff_t j)
{
    i = index_showing(boundary.kind, i, (ptrdiff_t)picture->rows);
    j = index_showing(boundary.kind, j, (ptrdiff_t)picture->cols);
    return i < 0 || j < 0 ? (float)boundary.value : *(const float *)bytes_at(picture, i, j);
}

/* judge.c. The planes that these return are contiguous, and are valid until the next call. */

/* B ⋆ u + z. */
cenn_plane cenn_candidate_drive(TemplateSearch *search, const Candidate *c,
                                const cenn_plane *input);

/*
 * Runs a candidate until it settles, and returns the final state. That has no data if the run
 * failed, or if it `must` settle and did not.
 */
cenn_plane cenn_candidate_settle(TemplateSearch *search, const Candidate *c,
                                 const cenn_plane *input, bool must);

/* Makes `c` the best if its cost, times `handicap`, is less than the best's. */
bool cenn_consider(TemplateSearch *search, const Candidate *c, double handicap);

/* The count of wrong cells, or `limit` or more once it is known to reach that. */
double cenn_count_wrong(TemplateSearch *search, const Candidate *c, double limit);

bool cenn_is_exact(TemplateSearch *search, const Candidate *c);

/* Returns the largest relative noise in the best's taps under which it stays exact. */
double cenn_noise_survived(TemplateSearch *search);

/* margin.c. Sets `c`'s parameters, and returns its margin: 0 if no uncoupled template is exact. */
double cenn_largest_margin(TemplateSearch *search, Candidate *c);

/* Takes that `c` and margin, and returns the fraction by which all taps, A's too, may be off. */
double cenn_proven_margin(const TemplateSearch *search, const Candidate *c, double margin);

/* least_squares.c. Improves B and the bias. If `coupled`, it also fits A, apart from its centre. */
void cenn_fit_least_squares(TemplateSearch *search, Candidate *c, bool coupled);

/* descent.c. Any thread may run one; the search is only read. */
typedef struct {
    Candidate form; /* gives the symmetry, the radius and the boundary */
    Spots mistakes; /* cells that the best candidate so far gets wrong */
    int round;
    Random random;
    Candidate finalists[FINALISTS];
} Descent;

void cenn_descend(TemplateSearch *search, Descent *descent, int worker);

/* rounding.c. Sets each tap to 0 if the candidate stays exact without it. */
void cenn_prune(TemplateSearch *search, Candidate *c);

/* Moves taps by 1 for as long as fewer cells are wrong, and considers the result. */
void cenn_mend(TemplateSearch *search, Candidate c);

/* Gives the best rounder numbers where it does as well with them, and more room for noise. */
void cenn_round_best(TemplateSearch *search);

#endif
