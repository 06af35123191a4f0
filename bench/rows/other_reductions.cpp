// Reductions, scans and indexing.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "rows/buffer.hpp"
#include "rows/other_sizes.hpp"

namespace bench {
namespace {

BENCH_ROW(dot, "others", lengths, "f32 `sum(a*b)`") {
  const Index n = extents[0];
  Buffer<float> a(n), b(n), r(1);
  randomise(a, b);
  const auto loop = [=] {
    double total = 0;
    for (Index i = 0; i < n; ++i) total += a[i] * b[i];
    r[0] = static_cast<float>(total);
  };
  run.time(loop, r);
}

BENCH_ROW(distance, "others", lengths, "f64 `sqrt(sum((a - b)**2))`") {
  const Index n = extents[0];
  Buffer<double> a(n), b(n), r(1);
  randomise(a, b);
  const auto loop = [=] {
    double total = 0;
    for (Index i = 0; i < n; ++i) total += (a[i] - b[i]) * (a[i] - b[i]);
    r[0] = std::sqrt(total);
  };
  run.time(loop, r);
}

BENCH_ROW(max_error, "others", lengths, "f32 `max(abs(a - b))`") {
  const Index n = extents[0];
  Buffer<float> a(n), b(n), r(1);
  randomise(a, b);
  const auto loop = [=] {
    float largest = 0;
    for (Index i = 0; i < n; ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
    r[0] = largest;
  };
  run.time(loop, r);
}

BENCH_ROW(argmax, "others", lengths, "f64 `argmax(a)`") {
  const Index n = extents[0];
  Buffer<double> a(n);
  Buffer<Index> r(1);
  randomise(a);
  const auto loop = [=] { r[0] = std::ranges::max_element(a) - a.begin(); };
  run.time(loop, r);
}

BENCH_ROW(variance, "others", lengths, "f64 `var(a)`") {
  const Index n = extents[0];
  Buffer<double> a(n), r(1);
  randomise(a);
  const auto loop = [=] {
    const auto count = static_cast<double>(n);
    const double mean = std::reduce(a.begin(), a.end()) / count;
    double total = 0;
    for (Index i = 0; i < n; ++i) total += (a[i] - mean) * (a[i] - mean);
    r[0] = total / count;
  };
  run.time(loop, r);
}

BENCH_ROW(count, "others", lengths, "f32 `count_nonzero(a > b)`") {
  const Index n = extents[0];
  Buffer<float> a(n), b(n);
  Buffer<Index> r(1);
  randomise(a, b);
  const auto loop = [=] {
    Index total = 0;
    for (Index i = 0; i < n; ++i) total += a[i] > b[i] ? 1 : 0;
    r[0] = total;
  };
  run.time(loop, r);
}

BENCH_ROW(short_rows, "others", triples, "f32 `sum(p**2)` along a last axis of 3") {
  const Index m = extents[0];
  Buffer<float> p(m * 3), r(m);
  randomise(p);
  const auto loop = [=] {
    for (Index i = 0; i < m; ++i) {
      r[i] = p[3 * i] * p[3 * i] + p[3 * i + 1] * p[3 * i + 1] + p[3 * i + 2] * p[3 * i + 2];
    }
  };
  run.time(loop, r);
}

BENCH_ROW(running_sum, "others", lengths, "f64 `cumulative_sum(a)`") {
  const Index n = extents[0];
  Buffer<double> a(n), r(n);
  randomise(a);
  const auto loop = [=] { std::partial_sum(a.begin(), a.end(), r.begin()); };
  run.time(loop, r);
}

BENCH_ROW(look_up, "others", lengths, "f32 `take(table, i)*a`, from 256 entries") {
  const Index n = extents[0];
  Buffer<std::int32_t> index(n);
  Buffer<float> table(256), a(n), r(n);
  randomise(index, table, a);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = table[index[i]] * a[i];
  };
  run.time(loop, r);
}

BENCH_ROW(scatter, "others", lengths, "f64 `scatter_add` into 256 bins") {
  const Index n = extents[0];
  Buffer<std::int32_t> index(n);
  Buffer<double> a(n), bins(256);
  randomise(index, a);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) bins[index[i]] += a[i];
  };
  run.time(loop, bins);
}

}  // namespace
}  // namespace bench
