#include "bench/harness/probes.h"

#include "bench/harness/pinning.h"

enum {
    PEAK_ROUNDS = 1024,
    CLOCK_ADDS = 4096
};

static void run_peak(void *kernels, size_t calls)
{
    ((const Kernels *)kernels)->fma_peak(PEAK_ROUNDS * calls);
}

static void run_fixed_peak(void *kernels, size_t calls)
{
    ((const FixedKernels *)kernels)->peak(PEAK_ROUNDS * calls);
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

Work peak_work(const Kernels *kernels)
{
    return (Work){run_peak, (void *)kernels};
}

double peak_flops(const Kernels *kernels)
{
    return kernels->fma_peak(PEAK_ROUNDS);
}

Work fixed_peak_work(const FixedKernels *kernels)
{
    return (Work){run_fixed_peak, (void *)kernels};
}

double fixed_peak_operations(const FixedKernels *kernels)
{
    return kernels->peak(PEAK_ROUNDS);
}

void count_flops(HarnessState *state, const Kernels *kernels, double flops, double seconds,
                 double peak_seconds)
{
    harness_counter(state, "GFLOP/s", flops / seconds / 1e9);
    harness_counter(state, "%peak", 100 * flops / seconds * peak_seconds / peak_flops(kernels));
}

static void measure(HarnessState *state, const void *context)
{
    const Problem *problem = context;
    const Kernels *floats = problem->variant->kernels[problem->type];
    const FixedKernels *fixed = problem->variant->fixed;
    const Work work = problem->is_fixed ? fixed_peak_work(fixed) : peak_work(floats);
    const double operations = problem->is_fixed ? fixed_peak_operations(fixed) : peak_flops(floats);
    double seconds[2];
    pin_thread(0);
    harness_time(state, 2, (Work[]){work, {run_clock, NULL}}, seconds);
    const double rate = operations / seconds[0], hertz = CLOCK_ADDS / seconds[1];
    harness_counter(state, "GFLOP/s", rate / 1e9);
    harness_counter(state, "GHz", hertz / 1e9);
    harness_counter(state, "FLOP/cycle", rate / hertz);
}

const char *register_peak(const char *name, Problem problem)
{
    if (problem.k || problem.rows || problem.batch || problem.threads > 1)
        return "the peak takes only a variant and a type";
    harness_register(name, measure, &problem, sizeof problem);
    return NULL;
}
