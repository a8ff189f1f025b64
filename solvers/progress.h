/* Progress and failure, shared by the workers of one solver call. */
#ifndef CENN_SOLVERS_PROGRESS_H
#define CENN_SOLVERS_PROGRESS_H

#include <cenn/base.h>
#include <stdatomic.h>
#include <stdint.h>

#include "kernels/fpmode.h"

typedef struct {
    cenn_progress *callback;
    void *user;
    FpMode callers_mode;
    double total;
    _Atomic uint64_t done;
    _Atomic cenn_status status; /* the first reason to stop */
} Progress;

/* Also enters the solvers' floating-point mode, until progress_finish. */
static inline void progress_start(Progress *progress, cenn_progress *callback, void *user,
                                  double total)
{
    *progress = (Progress){callback, user, cenn_fpmode_enter(), total, 0, CENN_OK};
}

/* Restores the caller's floating-point mode, and returns the status. */
static inline cenn_status progress_finish(const Progress *progress)
{
    cenn_fpmode_restore(progress->callers_mode);
    return progress->status;
}

static inline void progress_fail(Progress *progress, cenn_status status)
{
    cenn_status none = CENN_OK;
    atomic_compare_exchange_strong(&progress->status, &none, status);
}

/* Counts work that is done. Any worker may call it, but only worker 0 runs the callback. */
static inline void progress_advance(Progress *progress, uint64_t amount, int worker)
{
    const uint64_t done = atomic_fetch_add(&progress->done, amount) + amount;
    if (worker != 0 || !progress->callback || progress->status)
        return;
    cenn_fpmode_restore(progress->callers_mode);
    if (progress->callback(progress->user, (double)done / progress->total))
        progress_fail(progress, CENN_ERROR_CANCELLED);
    (void)cenn_fpmode_enter();
}

#endif
