#include <cmath>
#include <cstdint>
#include <onepass/onepass.hpp>

#include "harness/harness.hpp"

namespace bench {
namespace {

using namespace onepass;

BENCH(integers) {
  Tensor<std::int32_t> a(extents), b(extents), c(extents), r(extents);
  randomise(a, b, c);
  run.time([&] { r = a * b + (c >> 2) - abs(a - c); }, r);
}

BENCH(wide_integers) {
  Tensor<std::int64_t> a(extents), b(extents), c(extents), r(extents);
  randomise(a, b, c);
  run.time([&] { r = maximum(a * b, 31 * c + a); }, r);
}

BENCH(division) {
  Tensor<std::int32_t> a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { r = a / (b + 1); }, r);
}

BENCH(average) {
  Tensor<std::uint8_t> a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { r = cast<std::uint8_t>((cast<std::uint16_t>(a) + b + 1) >> 1); }, r);
}

BENCH(threshold) {
  Tensor<std::uint8_t> a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { r = where(a > 128, a, b); }, r);
}

BENCH(half) {
  Tensor<float16> a(extents), b(extents), c(extents), r(extents);
  randomise(a, b, c);
  run.time([&] { r = a * b + c; }, r);
}

BENCH(mixed) {
  Tensor<std::int16_t> a(extents);
  Tensor<float> b(extents);
  Tensor<double> c(extents), r(extents);
  randomise(a, b, c);
  run.time([&] { r = a * b + c; }, r);
}

BENCH(quantise) {
  Tensor<float> a(extents);
  Tensor<std::uint8_t> r(extents);
  randomise(a);
  run.time([&] { r = cast<std::uint8_t>(clip(round(300 * a), 0, 255)); }, r);
}

BENCH(softplus) {
  Tensor<float> a(extents), r(extents);
  randomise(a);
  run.time([&] { r = log1p(exp(a)); }, r);
}

BENCH(by_row) {
  Tensor<float> a(extents), scale({extents[1]}), bias({extents[1]}), r(extents);
  randomise(a, scale, bias);
  run.time([&] { r = a * scale + bias; }, r);
}

BENCH(by_column) {
  Tensor<double> a(extents), mean({extents[0], 1}), scale({extents[0], 1}), r(extents);
  randomise(a, mean, scale);
  run.time([&] { r = (a - mean) * scale; }, r);
}

BENCH(outer) {
  Tensor<float> x({extents[0], 1}), y({extents[1]}), r(extents);
  randomise(x, y);
  run.time([&] { r = exp(-square(x - y)); }, r);
}

BENCH(strided) {
  Tensor<float> a({2 * extents[0]}), r(extents);
  randomise(a);
  run.time([&] { r = a(Slice(0, none, 2)) * a(Slice(1, none, 2)); }, r);
}

BENCH(reversed) {
  Tensor<double> a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { r = flip(a) + b; }, r);
}

BENCH(axpy) {
  Tensor<float> x(extents), y(extents);
  randomise(x, y);
  run.time([&] { y += 0.01 * x; }, y);
}

BENCH(adam) {
  Tensor<float> g(extents), m(extents), v(extents), w(extents);
  randomise(g, m, v, w);
  const auto statement = [&] {
    const auto mean = 0.9 * m + 0.1 * g;
    const auto variance = 0.999 * v + 0.001 * square(g);
    assign(std::tie(m, v, w), mean, variance, w - 0.01 * mean / (sqrt(variance) + 1e-8));
  };
  run.time(statement, m, v, w);
}

BENCH(dot) {
  Tensor<float> a(extents), b(extents);
  float r = 0;
  randomise(a, b);
  run.time([&] { r = sum(a * b).item(); }, r);
}

BENCH(distance) {
  Tensor<double> a(extents), b(extents);
  double r = 0;
  randomise(a, b);
  run.time([&] { r = std::sqrt(sum(square(a - b)).item()); }, r);
}

BENCH(max_error) {
  Tensor<float> a(extents), b(extents);
  float r = 0;
  randomise(a, b);
  run.time([&] { r = max(abs(a - b)).item(); }, r);
}

BENCH(argmax) {
  Tensor<double> a(extents);
  std::int64_t r = 0;
  randomise(a);
  run.time([&] { r = argmax(a).item(); }, r);
}

BENCH(variance) {
  Tensor<double> a(extents);
  double r = 0;
  randomise(a);
  run.time([&] { r = var(a).item(); }, r);
}

BENCH(count) {
  Tensor<float> a(extents), b(extents);
  std::int64_t r = 0;
  randomise(a, b);
  run.time([&] { r = count_nonzero(a > b).item(); }, r);
}

BENCH(short_rows) {
  Tensor<float> p(extents), r({extents[0]});
  randomise(p);
  run.time([&] { r = deferred::sum(square(p), {1}); }, r);
}

BENCH(running_sum) {
  Tensor<double> a(extents), r(extents);
  randomise(a);
  run.time([&] { r = cumulative_sum(a); }, r);
}

BENCH(look_up) {
  Tensor<std::int32_t> index(extents);
  Tensor<float> table({256}), a(extents), r(extents);
  randomise(index, table, a);
  run.time([&] { r = take(table, index) * a; }, r);
}

BENCH(scatter) {
  Tensor<std::int32_t> index(extents);
  Tensor<double> a(extents), bins({256});
  randomise(index, a);
  run.time([&] { scatter_add(bins, index, a); }, bins);
}

}  // namespace
}  // namespace bench
