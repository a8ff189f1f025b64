/*
 * Fits a grey target, which calls for a network that is linear apart from its clamp. Problems such
 * as deblurring are badly conditioned, so gradient descent stalls far above the pictures' rounding
 * error. This uses Levenberg-Marquardt instead, with finite differences of settled runs on windows
 * of the pictures.
 */
#include "solvers/learning/search.h"

#define NUDGE (1.0 / 64)

enum {
    WHOLE_SIDE = 128, /* a picture with a longer side is sampled in windows */
    WINDOW = 96,
    WINDOWS = 3,
    /* Cells this near a window's cut edge see a false boundary, and are ignored. */
    WINDOW_MARGIN = 24,
    MAX_CELLS = 1 << 15,
    MAX_ITERATIONS = 24
};

typedef struct {
    TemplateSearch *search;
    int first, count; /* the parameters that are fitted */
    size_t cells;
    double normal[MAX_PARAMETERS][MAX_PARAMETERS + 1]; /* JᵀJ, and then Jᵀr */
    double work[MAX_PARAMETERS][MAX_PARAMETERS + 1];
    double rows[][MAX_CELLS]; /* the rows of Jᵀ, then the residuals r, then a trial's residuals */
} LeastSquares;

/*
 * The windows lie in two corners and the middle. A and B may share a common factor, which only the
 * picture's true edges reveal.
 */
static Range window_of(size_t size, ptrdiff_t window)
{
    const ptrdiff_t length = size > WHOLE_SIDE ? WINDOW : (ptrdiff_t)size;
    return shifted((Range){0, length}, ((ptrdiff_t)size - length) * window / (WINDOWS - 1));
}

/* The part of a window that is far enough from its cut edges, counted from the window's start. */
static Range trusted(Range window, size_t size)
{
    return (Range){window.from > 0 ? WINDOW_MARGIN : 0,
                   length_of(window) - (window.to < (ptrdiff_t)size ? WINDOW_MARGIN : 0)};
}

static double dot(const LeastSquares *fit, const double *a, const double *b)
{
    const cenn_plane first = cenn_plane_f64(a, 1, fit->cells, 0),
                     second = cenn_plane_f64(b, 1, fit->cells, 0);
    return cenn_kernels(CENN_F64)->dot(&first, &second);
}

/*
 * Returns false if the run fails. It need not settle, as the way to a good fit may lead through
 * networks that are too slow for that. The final result still has to settle when it is judged.
 */
static bool add_residuals(LeastSquares *fit, const Candidate *c, size_t pair, ptrdiff_t window,
                          double *residuals)
{
    const cenn_plane *whole = &fit->search->inputs[pair];
    const Box box = {window_of(whole->rows, window), window_of(whole->cols, window)};
    const cenn_plane input = view_of(whole, box),
                     target = view_of(&fit->search->targets[pair], box),
                     state = cenn_candidate_settle(fit->search, c, &input, false);
    const Range rows = trusted(box.rows, whole->rows), cols = trusted(box.cols, whole->cols);
    for (size_t i = (size_t)rows.from; state.data && i < (size_t)rows.to; i++)
        for (size_t j = (size_t)cols.from; j < (size_t)cols.to && fit->cells < MAX_CELLS; j++)
            residuals[fit->cells++] =
                miss((float)value_at(&state, i, j), (float)value_at(&target, i, j), 1);
    return state.data;
}

/* Returns the sum of the squared residuals, which is infinite if a run fails. */
static double find_residuals(LeastSquares *fit, const Candidate *c, double *residuals)
{
    fit->cells = 0;
    for (size_t pair = 0; pair < fit->search->count && fit->cells < MAX_CELLS / 2; pair++) {
        const cenn_plane *input = &fit->search->inputs[pair];
        const bool cut = input->rows > WHOLE_SIDE || input->cols > WHOLE_SIDE;
        for (ptrdiff_t window = 0; window < (cut ? WINDOWS : 1); window++)
            if (!add_residuals(fit, c, pair, window, residuals))
                return INFINITY;
    }
    return dot(fit, residuals, residuals);
}

static bool linearise(LeastSquares *fit, const Candidate *c)
{
    const double *residuals = fit->rows[fit->count];
    for (int p = 0; p < fit->count; p++) {
        Candidate nudged = *c;
        const int index = fit->first + p;
        /* A's taps are nudged towards 0, as less feedback is less likely to diverge. */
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

/* Solves for the step by Gauss-Jordan elimination. A positive definite matrix needs no pivoting. */
static Candidate stepped(LeastSquares *fit, const Candidate *c, double damping)
{
    const int n = fit->count;
    memcpy(fit->work, fit->normal, (size_t)n * sizeof *fit->work);
    for (int p = 0; p < n; p++)
        fit->work[p][p] += damping;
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

static void iterate(LeastSquares *fit, Candidate *c)
{
    double *residuals = fit->rows[fit->count], *trial = fit->rows[fit->count + 1];
    double squares = find_residuals(fit, c, residuals), before = INFINITY, damping = 1e-6;
    const double cells = (double)fit->cells;
    for (int i = 0; i < MAX_ITERATIONS && squares < 0.998 * before && linearise(fit, c); i++) {
        for (before = squares; squares == before && damping < 1; damping *= 8) {
            const Candidate next = stepped(fit, c, damping * cells);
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

void cenn_fit_least_squares(TemplateSearch *search, Candidate *c, bool coupled)
{
    const int first = coupled ? 1 : c->ties.orbits, count = bias_index(&c->ties) + 1 - first;
    LeastSquares *fit = malloc(sizeof *fit + (size_t)(count + 2) * sizeof *fit->rows);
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
