#include "bench/roofline/roofline.h"

#include "bench/harness/pinning.h"

enum {
    PEAK_ROUNDS = 1024,
    CLOCK_ADDS = 4096,
    CACHED_BYTES = 256 << 10 /* an array this small stays in the L2 of any CPU */
};

/* Returns the count of operations. */
static double multiply_adds(const Problem *problem, size_t rounds)
{
    const Variant *variant = problem->variant;
    return problem->is_fixed ? variant->fixed->peak(rounds)
                             : variant->kernels[problem->type]->fma_peak(rounds);
}

static void run_peak(void *problem, size_t calls)
{
    multiply_adds(problem, PEAK_ROUNDS * calls);
}

/* Each add waits for the one before and takes one cycle. Constants could be added for free. */
static void run_clock(void *unused, size_t calls)
{
    size_t sum = 0, step = 1;
    (void)unused;
    __asm__("" : "+r"(step));
#pragma GCC unroll 32
    for (size_t add = 0; add < CLOCK_ADDS * calls; add++) {
        sum += step;
        __asm__ volatile("" : "+r"(sum));
    }
}

static Calls *const *passes_of(const Variant *variant)
{
#ifdef __x86_64__
    const size_t bytes = (size_t)variant->kernels[CENN_F32]->lanes * sizeof(float);
    if (bytes > 16)
        return bytes == 64 ? passes_64 : passes_32;
#endif
    (void)variant;
    return passes_16;
}

Timing time_beside_limits(HarnessState *state, const Problem *problem, Work own, Work other,
                          const Traffic *traffic)
{
    Work works[3 + PASS_METHODS] = {own, {run_peak, (void *)problem}, other};
    const size_t first_pass = other.run ? 3 : 2;
    /* Threads that share a call each move a part of the arrays, through their own caches. */
    Traffic part = traffic ? *traffic : (Traffic){0};
    part.bytes /= (size_t)problem->threads;
    const PassMethod methods = !traffic                                    ? 0
                               : part.written && part.bytes > CACHED_BYTES ? PASS_METHODS
                                                                           : PASS_STREAMING;
    for (PassMethod method = 0; method < methods; method++)
        works[first_pass + method] = (Work){passes_of(problem->variant)[method], &part};

    double seconds[3 + PASS_METHODS] = {0};
    harness_time(state, first_pass + methods, works, seconds);

    const double *passes = seconds + first_pass;
    Timing timing = {seconds[0], other.run ? seconds[2] : 0,
                     .operation =
                         seconds[1] / multiply_adds(problem, PEAK_ROUNDS) / problem->threads};
    for (PassMethod method = 0; method < methods; method++)
        timing.method = passes[method] < passes[timing.method] ? method : timing.method;
    timing.pass = passes[timing.method];
    if (traffic)
        harness_counter(state, "%stream", 100 * timing.pass / timing.own);
    return timing;
}

/* The fraction of a K-wide template's taps that land within a side of so many cells. */
static double inside_fraction(size_t k, size_t side)
{
    size_t inside = side;
    for (size_t offset = 1; offset <= k / 2 && offset < side; offset++)
        inside += 2 * (side - offset);
    return (double)inside / (double)(k * side);
}

void count_flops(HarnessState *state, const Problem *p, Timing timing, double flops)
{
    /*
     * By convention every tap counts as work. But a kernel may skip the taps that land on a
     * boundary of 0, so a bound on its time must leave them out.
     */
    const double needed = p->k && is_zero_boundary(p->boundary)
                              ? inside_fraction(p->k, p->rows) * inside_fraction(p->k, p->cols)
                              : 1;
    harness_counter(state, "GFLOP/s", flops / timing.own / 1e9);
    harness_counter(state, "%peak", 100 * needed * flops * timing.operation / timing.own);
}

static void measure_peak(HarnessState *state, const void *problem)
{
    double seconds[2];
    pin_thread(0);
    harness_time(state, 2, (Work[]){{run_peak, (void *)problem}, {run_clock, NULL}}, seconds);
    const double rate = multiply_adds(problem, PEAK_ROUNDS) / seconds[0],
                 hertz = CLOCK_ADDS / seconds[1];
    harness_counter(state, "GFLOP/s", rate / 1e9);
    harness_counter(state, "GHz", hertz / 1e9);
    harness_counter(state, "FLOP/cycle", rate / hertz);
}

const char *register_peak(const char *name, Problem problem)
{
    if (problem.k || problem.rows || problem.batch || problem.threads > 1)
        return "the peak takes only a variant and a type";
    harness_register(name, measure_peak, &problem, sizeof problem);
    return NULL;
}
