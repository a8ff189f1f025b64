#include "bench/harness/harness.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <cctype>
#include <chrono>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "bench/harness/reporter.h"

struct HarnessState {
    benchmark::State &state;
    size_t &burst_calls; // kept for the row: its repetitions must agree on their iteration count
};

namespace
{

// A burst is much longer than reading the clock, yet short enough that most meet no interrupt.
constexpr double burst_seconds = 100e-6;

// In a call this long, cold caches hardly count, and warming them would double the run.
constexpr double long_call_seconds = 0.02;

// A work that has failed may return at once, however many calls it is asked for.
constexpr size_t most_calls = 1 << 20;

constexpr int least_turns = 3;

bool any_failed = false;

class Bursts
{
  public:
    // Finds how many calls make a burst, unless that is known, and then times the first burst.
    Bursts(Work timed, size_t known_calls) : work(timed), first_call(seconds_for(1))
    {
        calls = std::max<size_t>(known_calls, 1);
        while (!known_calls && calls < most_calls && first_call < 10 * burst_seconds &&
               seconds_for(calls) < burst_seconds)
            calls *= 2;
        samples.push_back(calls == 1 && first_call >= long_call_seconds ? first_call
                                                                        : seconds_for(calls));
    }

    size_t length() const
    {
        return calls;
    }

    double last() const
    {
        return samples.back();
    }

    void run()
    {
        if (first_call < long_call_seconds)
            seconds_for(1); // brings back into the caches what the other works pushed out
        samples.push_back(seconds_for(calls));
    }

    double seconds_a_call()
    {
        std::sort(samples.begin(), samples.end());
        return samples[samples.size() / 10] / static_cast<double>(calls);
    }

  private:
    double seconds_for(size_t count) const
    {
        const auto start = std::chrono::steady_clock::now();
        work.run(work.context, count);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    Work work;
    double first_call;
    size_t calls;
    std::vector<double> samples;
};

void take_turn(std::vector<Bursts> &works)
{
    for (Bursts &bursts : works)
        bursts.run();
}

// The value of the last such flag, or "".
std::string flag_value(const std::vector<std::string> &words, const std::string &start)
{
    std::string value;
    for (const std::string &word : words)
        if (word.rfind(start, 0) == 0)
            value = word.substr(start.size());
    return value;
}

// Returns the number of rows that ran.
size_t run_rows(const std::vector<std::string> &words)
{
    LineReporter lines;
    benchmark::JSONReporter json;
    benchmark::BenchmarkReporter &chosen = *benchmark::CreateDefaultDisplayReporter();
    OneTimeReporter display(typeid(chosen) == typeid(benchmark::ConsoleReporter) ? lines : chosen);
    OneTimeReporter file(json);
    const std::string format = flag_value(words, "--benchmark_out_format=");
    const bool saves_json =
        !flag_value(words, "--benchmark_out=").empty() && (format.empty() || format == "json");
    return benchmark::RunSpecifiedBenchmarks(&display, saves_json ? &file : nullptr);
}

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

void harness_time(HarnessState *state, size_t count, const Work works[], double seconds[])
{
    std::vector<Bursts> bursts;
    for (size_t w = 0; w < count; w++)
        bursts.emplace_back(works[w], w == 0 ? state->burst_calls : 0);
    state->burst_calls = bursts[0].length();
    // However short a time was asked for, one disturbed burst should not decide a quick row.
    for (int turn = 1; turn < least_turns && bursts[0].last() < 10 * burst_seconds; turn++)
        take_turn(bursts);
    const auto batch = static_cast<benchmark::IterationCount>(state->burst_calls);
    for (bool first = true; state->state.KeepRunningBatch(batch); first = false) {
        if (!first)
            take_turn(bursts);
        state->state.SetIterationTime(bursts[0].last());
    }
    for (size_t w = 0; w < count; w++)
        seconds[w] = bursts[w].seconds_a_call();
    harness_counter(state, "s/call", seconds[0]);
}

void harness_context(const char *key, const char *value)
{
    benchmark::AddCustomContext(key, value);
}

void harness_counter(HarnessState *state, const char *name, double value)
{
    state->state.counters[name] = value;
}

void harness_label(HarnessState *state, const char *text)
{
    state->state.SetLabel(text);
}

void harness_fail(HarnessState *state, const char *reason)
{
    any_failed = true;
    state->state.SkipWithError(reason);
}

int harness_main(int argc, char **argv, void (*print_help)(void))
{
    // Defaults go first, so that the user's flags override them.
    const std::string min_time = "--benchmark_min_time=";
    std::vector<std::string> words{argv[0], min_time + "0.02"};
    words.insert(words.end(), argv + 1, argv + argc);
    std::vector<char *> arguments(words.size());
    std::transform(words.begin(), words.end(), arguments.begin(), [&](std::string &word) {
        if (word.rfind(min_time, 0) == 0 && std::isdigit(static_cast<unsigned char>(word.back())))
            word += CENN_TIME_UNIT;
        return word.data();
    });
    int count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data(), print_help);
    if (benchmark::ReportUnrecognizedArguments(count, arguments.data()))
        return 2;
    const size_t rows = run_rows(words);
    benchmark::Shutdown();
    return rows == 0 ? 2 : any_failed ? 1 : 0;
}
