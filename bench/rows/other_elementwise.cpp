// Element-wise work in other types and shapes.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "rows/buffer.hpp"
#include "rows/other_sizes.hpp"

namespace bench {
namespace {

BENCH_ROW(integers, "others", lengths, "i32 `a*b + (c >> 2) - abs(a - c)`") {
  const Index n = extents[0];
  Buffer<std::int32_t> a(n), b(n), c(n), r(n);
  randomise(a, b, c);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = a[i] * b[i] + (c[i] >> 2) - std::abs(a[i] - c[i]);
  };
  run.time(loop, r);
}

BENCH_ROW(wide_integers, "others", lengths, "i64 `maximum(a*b, 31*c + a)`") {
  const Index n = extents[0];
  Buffer<std::int64_t> a(n), b(n), c(n), r(n);
  randomise(a, b, c);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = std::max(a[i] * b[i], 31 * c[i] + a[i]);
  };
  run.time(loop, r);
}

BENCH_ROW(division, "others", lengths, "i32 `a/(b + 1)`") {
  const Index n = extents[0];
  Buffer<std::int32_t> a(n), b(n), r(n);
  randomise(a, b);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = a[i] / (b[i] + 1);
  };
  run.time(loop, r);
}

BENCH_ROW(average, "others", lengths, "u8 `(a + b + 1) >> 1`, through u16") {
  const Index n = extents[0];
  Buffer<std::uint8_t> a(n), b(n), r(n);
  randomise(a, b);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = static_cast<std::uint8_t>((a[i] + b[i] + 1) >> 1);
  };
  run.time(loop, r);
}

BENCH_ROW(threshold, "others", lengths, "u8 `where(a > 128, a, b)`") {
  const Index n = extents[0];
  Buffer<std::uint8_t> a(n), b(n), r(n);
  randomise(a, b);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) {
      const std::uint8_t x = a[i], y = b[i];
      r[i] = x > 128 ? x : y;
    }
  };
  run.time(loop, r);
}

BENCH_ROW(half, "others", lengths, "f16 `a*b + c`") {
  const Index n = extents[0];
  Buffer<_Float16> a(n), b(n), c(n), r(n);
  randomise(a, b, c);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = a[i] * b[i] + c[i];
  };
  run.time(loop, r);
}

BENCH_ROW(mixed, "others", lengths, "i16 `a`, f32 `b`, f64 `c`: `a*b + c`") {
  const Index n = extents[0];
  Buffer<std::int16_t> a(n);
  Buffer<float> b(n);
  Buffer<double> c(n), r(n);
  randomise(a, b, c);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i)
      r[i] = static_cast<double>(static_cast<float>(a[i]) * b[i]) + c[i];
  };
  run.time(loop, r);
}

BENCH_ROW(quantise, "others", lengths, "f32 to u8 `clip(round(300*a), 0, 255)`") {
  const Index n = extents[0];
  Buffer<float> a(n);
  Buffer<std::uint8_t> r(n);
  randomise(a);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) {
      r[i] = static_cast<std::uint8_t>(std::clamp(std::nearbyint(300 * a[i]), 0.0F, 255.0F));
    }
  };
  run.time(loop, r);
}

BENCH_ROW(softplus, "others", lengths, "f32 `log1p(exp(a))`") {
  const Index n = extents[0];
  Buffer<float> a(n), r(n);
  randomise(a);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = std::log1p(std::exp(a[i]));
  };
  run.time(loop, r);
}

BENCH_ROW(by_row, "others", matrices, "f32 `a*scale + bias`, both broadcast down the columns") {
  const Index m = extents[0], n = extents[1];
  Buffer<float> a(m * n), scale(n), bias(n), r(m * n);
  randomise(a, scale, bias);
  const auto loop = [=] {
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < n; ++j) r[i * n + j] = a[i * n + j] * scale[j] + bias[j];
    }
  };
  run.time(loop, r);
}

BENCH_ROW(by_column, "others", matrices, "f64 `(a - mean)*scale`, both broadcast along the rows") {
  const Index m = extents[0], n = extents[1];
  Buffer<double> a(m * n), mean(m), scale(m), r(m * n);
  randomise(a, mean, scale);
  const auto loop = [=] {
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < n; ++j) r[i * n + j] = (a[i * n + j] - mean[i]) * scale[i];
    }
  };
  run.time(loop, r);
}

BENCH_ROW(outer, "others", matrices, "f32 `exp(-(x[:, None] - y)**2)`") {
  const Index m = extents[0], n = extents[1];
  Buffer<float> x(m), y(n), r(m * n);
  randomise(x, y);
  const auto loop = [=] {
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < n; ++j) r[i * n + j] = std::exp(-(x[i] - y[j]) * (x[i] - y[j]));
    }
  };
  run.time(loop, r);
}

BENCH_ROW(strided, "others", lengths, "f32 `a[::2]*a[1::2]`") {
  const Index n = extents[0];
  Buffer<float> a(2 * n), r(n);
  randomise(a);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = a[2 * i] * a[2 * i + 1];
  };
  run.time(loop, r);
}

BENCH_ROW(reversed, "others", lengths, "f64 `a[::-1] + b`") {
  const Index n = extents[0];
  Buffer<double> a(n), b(n), r(n);
  randomise(a, b);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = a[n - 1 - i] + b[i];
  };
  run.time(loop, r);
}

BENCH_ROW(axpy, "others", lengths, "f32 `y += 0.01*x`") {
  const Index n = extents[0];
  Buffer<float> x(n), y(n);
  randomise(x, y);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) y[i] += 0.01F * x[i];
  };
  run.time(loop, y);
}

BENCH_ROW(adam, "others", lengths, "f32 Adam step: three arrays updated in place") {
  const Index n = extents[0];
  Buffer<float> g(n), m(n), v(n), w(n);
  randomise(g, m, v, w);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) {
      m[i] = 0.9F * m[i] + 0.1F * g[i];
      v[i] = 0.999F * v[i] + 0.001F * (g[i] * g[i]);
      w[i] -= 0.01F * m[i] / (std::sqrt(v[i]) + 1e-8F);
    }
  };
  run.time(loop, m, v, w);
}

}  // namespace
}  // namespace bench
