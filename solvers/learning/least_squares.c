/*
 * A grey target calls for a network that is linear but for its clamp. Undoing a blur is badly
 * conditioned, which stalls descent long before the rounding of the picture does. So this is
 * Levenberg-Marquardt, on differences of settled runs over a window of the pictures.
 */
#include "solvers/learning/search.h"

#define NUDGE (1.0 / 64)

enum {
    WINDOW = 160,
    WINDOW_MARGIN = 24, /* cells at a window's cut edge, which see a false boundary */
    MAX_CELLS = WINDOW * WINDOW,
    MAX_ITERATIONS = 24
};

typedef struct {
    Search *search;
    int first, count; /* the parameters that move */
    size_t cells;
    double normal[MAX_PARAMETERS][MAX_PARAMETERS + 1]; /* JᵀJ, and then Jᵀr */
    double work[MAX_PARAMETERS][MAX_PARAMETERS + 1];
    double rows[][MAX_CELLS]; /* of Jᵀ, then the residuals r, and then those of a trial */
} Fit;

static Range window_of(size_t size)
{
    const ptrdiff_t from = max_index(0, ((ptrdiff_t)size - WINDOW) / 2);
    return (Range){from, min_index(from + WINDOW, (ptrdiff_t)size)};
}

static double dot(const Fit *fit, const double *a, const double *b)
{
    const cenn_plane first = cenn_plane_f64(a, 1, fit->cells, 0),
                     second = cenn_plane_f64(b, 1, fit->cells, 0);
    return cenn_kernels(CENN_F64)->dot(&first, &second);
}

/* Returns the sum of their squares, which is infinite if a run does not settle. */
static double find_residuals(Fit *fit, const Candidate *c, double *residuals)
{
    const Search *search = fit->search;
    size_t cells = 0;
    for (size_t pair = 0; pair < search->count && cells < MAX_CELLS; pair++) {
        const cenn_plane *whole = &search->inputs[pair];
        const Box box = {window_of(whole->rows), window_of(whole->cols)};
        const cenn_plane input = view_of(whole, box), target = view_of(&search->targets[pair], box),
                         state = cenn_candidate_settle(fit->search, c, &input);
        if (!state.data)
            return INFINITY;
        const size_t top = whole->rows > WINDOW ? WINDOW_MARGIN : 0,
                     left = whole->cols > WINDOW ? WINDOW_MARGIN : 0;
        for (size_t i = top; i < state.rows - top; i++)
            for (size_t j = left; j < state.cols - left && cells < MAX_CELLS; j++)
                residuals[cells++] =
                    miss((float)value_at(&state, i, j), (float)value_at(&target, i, j), 1);
    }
    fit->cells = cells;
    return dot(fit, residuals, residuals);
}

static bool linearise(Fit *fit, const Candidate *c)
{
    const double *residuals = fit->rows[fit->count];
    for (int p = 0; p < fit->count; p++) {
        Candidate nudged = *c;
        const int index = fit->first + p;
        /* Less feedback is the safer side. */
        const double nudge = index < c->ties.orbits ? copysign(NUDGE / 8, -c->w[index]) : NUDGE;
        nudged.w[index] += nudge;
        if (isinf(find_residuals(fit, &nudged, fit->rows[p])))
            return false;
        for (size_t cell = 0; cell < fit->cells; cell++)
            fit->rows[p][cell] = (fit->rows[p][cell] - residuals[cell]) / nudge;
        for (int q = 0; q <= p; q++)
            fit->normal[p][q] = fit->normal[q][p] = dot(fit, fit->rows[p], fit->rows[q]);
        fit->normal[p][fit->count] = dot(fit, fit->rows[p], residuals);
    }
    return true;
}

/* By Gauss-Jordan elimination. The matrix is positive definite, and so needs no pivoting. */
static Candidate stepped(Fit *fit, const Candidate *c, double damping)
{
    const int n = fit->count;
    memcpy(fit->work, fit->normal, (size_t)n * sizeof *fit->work);
    for (int p = 0; p < n; p++)
        fit->work[p][p] += damping * (double)fit->cells;
    for (int p = 0; p < n; p++) {
        for (int row = 0; row < n; row++) {
            const double factor = row == p ? 0 : fit->work[row][p] / fit->work[p][p];
            for (int col = p; col <= n; col++)
                fit->work[row][col] -= factor * fit->work[p][col];
        }
    }
    Candidate next = *c;
    for (int p = 0; p < n; p++)
        next.w[fit->first + p] -= fit->work[p][n] / fit->work[p][p];
    return next;
}

static void iterate(Fit *fit, Candidate *c)
{
    double *residuals = fit->rows[fit->count], *trial = fit->rows[fit->count + 1];
    double squares = find_residuals(fit, c, residuals), before = INFINITY, damping = 1e-6;
    for (int i = 0; i < MAX_ITERATIONS && squares < 0.995 * before && linearise(fit, c); i++) {
        for (before = squares; squares == before && damping < 1; damping *= 8) {
            const Candidate next = stepped(fit, c, damping);
            const double found = find_residuals(fit, &next, trial);
            if (found < squares) {
                *c = next;
                squares = found;
                memcpy(residuals, trial, fit->cells * sizeof *trial);
                damping = fmax(damping / 128, 1e-11);
            }
        }
    }
}

void cenn_fit_least_squares(Search *search, Candidate *c, bool coupled)
{
    const int first = coupled ? 1 : c->ties.orbits, count = bias_index(&c->ties) + 1 - first;
    Fit *fit = malloc(sizeof *fit + (size_t)(count + 2) * sizeof *fit->rows);
    if (!fit) {
        progress_fail(&search->progress, CENN_ERROR_MEMORY);
        return;
    }
    fit->search = search;
    fit->first = first;
    fit->count = count;
    iterate(fit, c);
    free(fit);
}
