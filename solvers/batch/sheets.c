#include "solvers/batch/sheets.h"

#include "dispatch/runtime/pool.h"

typedef struct {
    const Strips *strips;
    size_t shares;
    const PackedLayer *layer;
    void *out;
    const TapSums *job;
    ptrdiff_t sums_pitch;
} SheetWork;

/* Like vectors_after, but NULL stays NULL. */
static void *unless_absent(const Strips *strips, const void *vector, ptrdiff_t count)
{
    return vector ? vectors_after(strips, vector, count) : NULL;
}

/* Each thread computes some rows of the layer. */
static void layer_share(void *context, size_t share, int worker)
{
    const SheetWork *work = context;
    const Strips *s = work->strips;
    const Range rows = share_of(work->layer->shape.rows, share, work->shares);
    (void)worker;
    for (ptrdiff_t sheet = 0; sheet < s->sheets; sheet++) {
        const ptrdiff_t offset = sheet * s->pitch + rows.from * s->shape.stride;
        PackedLayer own = *work->layer;
        own.shape.rows = length_of(rows);
        own.zero_ghosts &= work->shares == 1;
        for (int input = 0; input < LAYER_INPUTS; input++)
            own.inputs[input].planes = unless_absent(s, own.inputs[input].planes, offset);
        own.outputs = unless_absent(s, own.outputs, offset);
        s->kernels->packed_layer(&own, vectors_after(s, work->out, offset));
    }
}

/* Each thread takes some channels of δ, so that no sum is split between threads. */
static void tap_sums_share(void *context, size_t share, int worker)
{
    const SheetWork *work = context;
    const Strips *s = work->strips;
    const Range channels = share_of(work->job->channels, share, work->shares);
    (void)worker;
    for (ptrdiff_t sheet = 0; sheet < s->sheets; sheet++) {
        TapSums own = *work->job;
        const ptrdiff_t offset = sheet * work->sums_pitch;
        own.channels = length_of(channels);
        own.delta = vectors_after(s, own.delta, sheet * s->pitch + channels.from * own.pitch);
        own.input = planes_after(s, own.input, sheet);
        own.sums =
            vectors_after(s, own.sums, offset + channels.from * own.input_channels * own.k * own.k);
        own.totals = unless_absent(s, own.totals, offset + channels.from);
        s->kernels->packed_tap_sums(&own);
    }
}

/* Runs the task in at most `parts` shares. `multiply_adds` is the work for one cell. */
static void share_out(cenn_pool *pool, void (*task)(void *context, size_t share, int worker),
                      SheetWork work, ptrdiff_t multiply_adds, ptrdiff_t parts)
{
    const Strips *s = work.strips;
    const double cells = (double)(s->shape.rows * s->shape.cols * s->lanes * s->sheets);
    const size_t threads = cenn_pool_threads_for(pool, cells * (double)multiply_adds);
    work.shares = (size_t)min_index((ptrdiff_t)threads, parts);
    cenn_pool_share(pool, (TaskList){task, NULL, &work, work.shares});
}

/* A small layer is so quick that even the bookkeeping for a single share would slow it down. */
static bool is_one_call(const Strips *strips, const cenn_pool *pool)
{
    return strips->sheets == 1 && !pool;
}

void cenn_sheets_layer(const Strips *strips, cenn_pool *pool, const PackedLayer *layer, void *out)
{
    if (is_one_call(strips, pool)) {
        strips->kernels->packed_layer(layer, out);
        return;
    }
    const ptrdiff_t inputs = layer->inputs[0].channels + layer->inputs[1].channels;
    share_out(pool, layer_share, (SheetWork){strips, .layer = layer, .out = out},
              layer->channels * inputs * layer->k * layer->k, layer->shape.rows);
}

void cenn_sheets_tap_sums(const Strips *strips, cenn_pool *pool, const TapSums *job,
                          ptrdiff_t sums_pitch)
{
    if (is_one_call(strips, pool)) {
        strips->kernels->packed_tap_sums(job);
        return;
    }
    share_out(pool, tap_sums_share, (SheetWork){strips, .job = job, .sums_pitch = sums_pitch},
              job->channels * job->input_channels * job->k * job->k, job->channels);
}
