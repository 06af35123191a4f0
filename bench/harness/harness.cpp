#include "harness/harness.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

std::vector<std::vector<CacheLine>> scratch_blocks;

void check(const Result& actual, const Result& expected, std::size_t output) {
  std::ostringstream message;
  message.precision(17);
  message << "output " << output;
  if (actual.values.size() != expected.values.size()) {
    message << " has " << actual.values.size() << " elements, not " << expected.values.size();
    throw std::runtime_error(message.str());
  }
  double largest = 0;
  for (const double value : expected.values) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    if (std::abs(actual.values[i] - expected.values[i]) <= expected.tolerance * largest) continue;
    message << " has " << actual.values[i] << " at " << i << ", not " << expected.values[i];
    throw std::runtime_error(message.str());
  }
}

struct MedianReporter final : benchmark::BenchmarkReporter {
  double seconds = 0;

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median") seconds = run.GetAdjustedRealTime();
    }
  }
};

}  // namespace

Timing Run::measure(Body body, Body reference, const Extents& extents, Effort effort) {
  Run run(effort);
  reference(run, extents);
  scratch_blocks.clear();
  run.recording_ = false;
  body(run, extents);
  scratch_blocks.clear();
  return run.timing_;
}

void Run::first_call(const std::function<void()>& statement) {
  const auto start = std::chrono::steady_clock::now();
  statement();
  timing_.first = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Run::finish(std::vector<Result> results, const std::function<void(benchmark::State&)>& loop) {
  if (recording_) {
    expected_ = std::move(results);
    return;
  }
  if (results.size() != expected_.size()) throw std::runtime_error("wrong number of outputs");
  for (std::size_t i = 0; i < results.size(); ++i) check(results[i], expected_[i], i);

  // Registered here, and not ahead, so that the arrays are made once for all repetitions.
  benchmark::RegisterBenchmark("statement", loop)
      ->Repetitions(effort_.repetitions)
      ->MinTime(effort_.seconds)
      ->UseRealTime()
      ->Unit(benchmark::kSecond);
  MedianReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  timing_.median = reporter.seconds;
}

void* scratch(Index bytes) {
  return scratch_blocks.emplace_back(bytes / sizeof(CacheLine) + 1).data();
}

std::vector<Row>& rows() {
  static std::vector<Row> all;
  return all;
}

std::map<std::string, Body>& bodies() {
  static std::map<std::string, Body> all;
  return all;
}

}  // namespace bench
