#include "bench/harness/harness.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

struct HarnessState {
    benchmark::State &state;
    size_t &burst_calls; // kept for the row: its repetitions must agree on their iteration count
};

namespace
{

// Long beside reading the clock, and short enough that most bursts meet no interrupt.
constexpr double burst_seconds = 100e-6;

bool any_failed = false;

class Bursts
{
  public:
    explicit Bursts(Work timed, size_t known_calls = 0) : work(timed)
    {
        seconds_for_calls(); // the first call faults pages in
        calls = std::max(calls, known_calls);
        while (!known_calls && seconds_for_calls() < burst_seconds)
            calls *= 2;
    }

    size_t length() const
    {
        return calls;
    }

    double run()
    {
        samples.push_back(seconds_for_calls());
        return samples.back();
    }

    Timing timing()
    {
        std::sort(samples.begin(), samples.end());
        const auto count = static_cast<double>(calls);
        return {samples[samples.size() / 2] / count, samples.front() / count};
    }

  private:
    double seconds_for_calls() const
    {
        const auto start = std::chrono::steady_clock::now();
        work.run(work.context, calls);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    Work work;
    size_t calls = 1;
    std::vector<double> samples;
};

} // namespace

void harness_register(const char *name, void (*body)(HarnessState *, const void *),
                      const void *context, size_t size)
{
    const auto *bytes = static_cast<const char *>(context);
    auto run = [body, copy = std::vector<char>(bytes, bytes + size),
                calls = std::make_shared<size_t>(0)](benchmark::State &state) {
        HarnessState wrapped{state, *calls};
        body(&wrapped, copy.data());
    };
#ifndef __clang_analyzer__ // which takes the registry's ownership for a leak
    benchmark::RegisterBenchmark(name, run)->UseManualTime();
#else
    (void)name, (void)run;
#endif
}

void harness_time(HarnessState *state, Work work, Work reference, Timing *work_timing,
                  Timing *reference_timing)
{
    Bursts reference_bursts(reference), work_bursts(work, state->burst_calls);
    state->burst_calls = work_bursts.length();
    const auto batch = static_cast<benchmark::IterationCount>(work_bursts.length());
    while (state->state.KeepRunningBatch(batch)) {
        state->state.SetIterationTime(work_bursts.run());
        reference_bursts.run();
    }
    *work_timing = work_bursts.timing();
    *reference_timing = reference_bursts.timing();
}

void harness_counter(HarnessState *state, const char *name, double value)
{
    state->state.counters[name] = value;
}

void harness_fail(HarnessState *state, const char *reason)
{
    any_failed = true;
    state->state.SkipWithError(reason);
}

int harness_main(int argc, char **argv, void (*print_help)(void))
{
    // Defaults go first, so that the user's flags override them.
    std::string min_time = "--benchmark_min_time=0.02", tabular = "--benchmark_counters_tabular";
    std::vector<char *> arguments{argv[0], min_time.data(), tabular.data()};
    arguments.insert(arguments.end(), argv + 1, argv + argc);
    int count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data(), print_help);
    if (benchmark::ReportUnrecognizedArguments(count, arguments.data()))
        return 2;
    const size_t rows = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return rows == 0 ? 2 : any_failed ? 1 : 0;
}
