// What a benchmark is written with. `BENCH_ROW` defines a row by its plain loop, and `BENCH` gives
// one library's version of it. Either makes its arrays, calls `randomise` on the inputs in the same
// order, and hands its statement to `run.time`.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace bench {

using Index = std::int64_t;
using Extents = std::vector<Index>;

/// The library's name and version. Each program defines it.
std::string about();

/// Floats are in [0.5, 1) and integers in [0, 256). A value depends on nothing but the arguments.
template <class T>
T random_value(int array, Index position) {
  auto bits = static_cast<std::uint64_t>((Index{array} << 40) + position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 31)) * 0xbf58476d1ce4e5b9;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits >> 56);
  } else {
    return static_cast<T>(0.5F + static_cast<float>(static_cast<int>(bits >> 41)) * 0x1p-24F);
  }
}

/// Fills contiguous arrays, each with the values that belong to its place in the list.
template <class... Arrays>
void randomise(Arrays&... arrays) {
  auto fill = [place = 0]<class T>(T* data, Index size) mutable {
    for (Index i = 0; i < size; ++i) data[i] = random_value<T>(place, i);
    ++place;
  };
  (fill(arrays.data(), static_cast<Index>(arrays.size())), ...);
}

/// The values of one output.
struct Result {
  std::vector<double> values;
  double tolerance;  ///< as a fraction of the largest value

  template <class T>
  Result(const T* data, Index size) : values(data, data + size), tolerance(tolerance_of<T>()) {
    benchmark::DoNotOptimize(data);
  }

  /// From a number, or from a contiguous row-major array.
  template <class Output>
  static Result of(const Output& output) {
    if constexpr (std::is_arithmetic_v<Output>) {
      return {&output, 1};
    } else {
      return {output.data(), static_cast<Index>(output.size())};
    }
  }

 private:
  template <class T>
  static double tolerance_of() {
    if (std::is_integral_v<T>) return 0;
    if (sizeof(T) == 2) return 2e-3;
    return sizeof(T) == 4 ? 1e-4 : 1e-10;
  }
};

struct Effort {
  int repetitions;
  double seconds;  ///< the least that each repetition lasts
};

struct Timing {
  double median = 0;  ///< seconds for one statement
  double first = 0;   ///< seconds for the call that was checked
};

class Run;
using Body = void (*)(Run& run, const Extents& extents);

/// One row at one size.
class Run {
 public:
  /// Times `body` once its results match those of `reference`; throws where they do not.
  static Timing measure(Body body, Body reference, const Extents& extents, Effort effort);

  /// Runs the statement once, checks the outputs, then times it.
  template <class Statement, class... Outputs>
  void time(const Statement& statement, const Outputs&... outputs) {
    first_call(statement);
    std::vector<Result> results;
    (results.push_back(Result::of(outputs)), ...);
    finish(std::move(results), [&statement](benchmark::State& state) {
      // No store can alias a local copy's captures, which would stop a loop from vectorising.
      const Statement local = statement;
      while (state.KeepRunning()) {
        local();
        benchmark::ClobberMemory();
      }
    });
  }

  /// For a library that cannot give a row's results, and does its nearest work instead.
  template <class Statement>
  void time_unchecked(const Statement& statement) {
    expected_.clear();
    time(statement);
  }

 private:
  explicit Run(Effort effort) : effort_(effort) {}

  void first_call(const std::function<void()>& statement);
  void finish(std::vector<Result> results, const std::function<void(benchmark::State&)>& loop);

  Effort effort_;
  Timing timing_;
  bool recording_ = true;
  std::vector<Result> expected_;
};

/// Zeroed memory on a cache line, which lasts until the calling body returns.
void* scratch(Index bytes);

struct Row {
  std::string name;
  std::string group;
  std::vector<Extents> sizes;
  std::string description;
  Body loop;
};

std::vector<Row>& rows();
/// This program's version of each row that it has one for.
std::map<std::string, Body>& bodies();

}  // namespace bench

#define BENCH_BODY(function) \
  void function(::bench::Run& run, [[maybe_unused]] const ::bench::Extents& extents)

#define BENCH_ROW(name, group, sizes, description)                                       \
  BENCH_BODY(name##_row);                                                                \
  const bool name##_added =                                                              \
      (::bench::rows().push_back({#name, group, sizes, description, name##_row}), true); \
  BENCH_BODY(name##_row)

#define BENCH(name)                                                               \
  BENCH_BODY(name##_body);                                                        \
  const bool name##_added = ::bench::bodies().emplace(#name, name##_body).second; \
  BENCH_BODY(name##_body)
