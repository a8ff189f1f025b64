// Google Benchmark's own times would mislead: its mean includes disturbed bursts, and its CPU time
// includes the probes. These reporters show a row's one time, the counter "s/call", in their place.
#ifndef CENN_BENCH_HARNESS_REPORTER_H
#define CENN_BENCH_HARNESS_REPORTER_H

#include <benchmark/benchmark.h>
#include <iomanip>
#include <ostream>
#include <vector>

// Prints a line for each row: its name, its time, and its other counters.
class LineReporter : public benchmark::ConsoleReporter
{
  public:
    LineReporter() : ConsoleReporter(OO_None)
    {
    }

    bool ReportContext(const Context &context) override
    {
        name_field_width_ = context.name_field_width;
        return true;
    }

    void ReportRuns(const std::vector<Run> &runs) override
    {
        for (const Run &run : runs)
            run.counters.count("s/call") ? print(run) : PrintRunData(run); // which shows the error
    }

  private:
    void print(const Run &run) const
    {
        std::ostream &out = GetOutputStream();
        const double seconds = run.counters.at("s/call");
        const bool is_time = run.aggregate_unit == benchmark::kTime;
        out << std::left << std::setw(static_cast<int>(name_field_width_))
            << run.run_name.function_name + " " + run.aggregate_name << std::setprecision(4)
            << std::right << std::setw(9) << seconds * (is_time ? 1e6 : 1)
            << (is_time ? " us" : "   ");
        for (const auto &[name, counter] : run.counters)
            if (name != "s/call")
                out << "  " << name << "=" << counter.value;
        out << (run.report_label.empty() ? "" : "  ") << run.report_label << std::endl;
    }
};

// Hands the runs to a reporter for JSON or CSV, with both of their times replaced.
class OneTimeReporter : public benchmark::BenchmarkReporter
{
  public:
    explicit OneTimeReporter(BenchmarkReporter &format) : inner(format)
    {
    }

    bool ReportContext(const Context &context) override
    {
        inner.SetOutputStream(&GetOutputStream());
        inner.SetErrorStream(&nowhere); // for a warning about how Google Benchmark was built
        return inner.ReportContext(context);
    }

    void ReportRuns(const std::vector<Run> &runs) override
    {
        std::vector<Run> copies = runs;
        for (Run &run : copies)
            if (run.counters.count("s/call") && run.aggregate_unit == benchmark::kTime)
                run.real_accumulated_time = run.cpu_accumulated_time =
                    run.counters.at("s/call") * static_cast<double>(run.iterations);
        inner.ReportRuns(copies);
    }

    void Finalize() override
    {
        inner.Finalize();
    }

  private:
    BenchmarkReporter &inner;
    std::ostream nowhere{nullptr};
};

#endif
