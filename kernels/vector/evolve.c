/* The network's motion: its derivative, or a whole step in the same pass. */
#include "kernels/vector/stencil.h"

typedef struct {
    Stencil stencil;
    cenn_plane own; /* x, from the first row of the output */
    const cenn_plane *drive, *out;
    EvolveResult result;
    real step;
} Job;

enum {
    INPUT_IS_STATE = true
};

INLINE void start_block(const Job *job, Block block, vec cells[])
{
    load_block(block, job->drive, cells);
}

INLINE vec derivative(vec sum, vec own, vec unused)
{
    (void)unused;
    return vec_sub(sum, own);
}

INLINE vec euler_step(vec sum, vec own, vec step)
{
    return vec_fma(step, vec_sub(sum, own), own);
}

INLINE void finish_block(const Job *job, Block block, vec cells[])
{
    if (job->result == EVOLVE_EULER)
        store_block_through(block, job->out, cells, (Finish){euler_step, &job->own, job->step});
    else if (job->result == EVOLVE_DERIVATIVE)
        store_block_through(block, job->out, cells, (Finish){derivative, &job->own, 0});
    else
        store_block(block, job->out, cells);
}

#include "kernels/vector/sweep.h"

static unsigned sparse_columns(const cenn_plane *weights)
{
    unsigned columns = 0;
    for (ptrdiff_t l = 0; l < rows_of(weights); l++)
        for (ptrdiff_t m = 0; m < cols_of(weights); m++)
            columns |= (unsigned)(*cell(weights, l, m) == 0) << m;
    return columns;
}

void KERNEL(evolve)(const Motion *motion, const cenn_plane *x, ptrdiff_t above,
                    const cenn_plane *drive, const cenn_plane *out)
{
    Job job;
    job.own = (cenn_plane){.data = cell(x, above, 0), .stride = x->stride};
    job.drive = drive;
    job.out = out;
    job.result = motion->result;
    job.step = (real)motion->step;
    start_stencil(&job.stencil, out, rows_of(motion->a), motion->boundary);
    add_term_with_halo(&job.stencil, motion->a, x, above);
    job.stencil.sparse_columns = sparse_columns(motion->a);
    sweep(&job);
}
