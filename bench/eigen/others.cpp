// Eigen has no scan or scatter, so those rows stand beside the plain loop alone.
#include <cstdint>

#include "common.hpp"
#include "harness/harness.hpp"

namespace bench {
namespace {

BENCH(integers) {
  // Eigen 5.0's own `shiftRight` does not compile.
  const auto shift = [](std::int32_t x) { return x >> 2; };
  const Index n = extents[0];
  Vector<std::int32_t> a(n), b(n), c(n), r(n);
  randomise(a, b, c);
  run.time([&] { into(r) = a * b + c.unaryExpr(shift) - abs(a - c); }, r);
}

BENCH(wide_integers) {
  const Index n = extents[0];
  Vector<std::int64_t> a(n), b(n), c(n), r(n);
  randomise(a, b, c);
  run.time([&] { into(r) = (a * b).max(31 * c + a); }, r);
}

BENCH(division) {
  const Index n = extents[0];
  Vector<std::int32_t> a(n), b(n), r(n);
  randomise(a, b);
  run.time([&] { into(r) = a / (b + 1); }, r);
}

BENCH(average) {
  const auto average = [](std::uint8_t x, std::uint8_t y) -> std::uint8_t {
    return (x + y + 1) >> 1;
  };
  const Index n = extents[0];
  Vector<std::uint8_t> a(n), b(n), r(n);
  randomise(a, b);
  run.time([&] { into(r) = a.binaryExpr(b, average); }, r);
}

BENCH(threshold) {
  const Index n = extents[0];
  Vector<std::uint8_t> a(n), b(n), r(n);
  randomise(a, b);
  run.time([&] { into(r) = (a > 128).select(a, b); }, r);
}

BENCH(half) {
  const Index n = extents[0];
  Vector<Eigen::half> a(n), b(n), c(n), r(n);
  randomise(a, b, c);
  run.time([&] { into(r) = a * b + c; }, r);
}

BENCH(mixed) {
  const Index n = extents[0];
  Vector<std::int16_t> a(n);
  Vector<float> b(n);
  Vector<double> c(n), r(n);
  randomise(a, b, c);
  run.time([&] { into(r) = (a.cast<float>() * b).cast<double>() + c; }, r);
}

BENCH(quantise) {
  const Index n = extents[0];
  Vector<float> a(n);
  Vector<std::uint8_t> r(n);
  randomise(a);
  run.time([&] { into(r) = rint(300 * a).max(0.0F).min(255.0F).cast<std::uint8_t>(); }, r);
}

BENCH(softplus) {
  const Index n = extents[0];
  Vector<float> a(n), r(n);
  randomise(a);
  run.time([&] { into(r) = log1p(exp(a)); }, r);
}

BENCH(by_row) {
  const Index m = extents[0], n = extents[1];
  Matrix<float> a(m, n), r(m, n);
  Eigen::Array<float, 1, Eigen::Dynamic> scale(n), bias(n);
  randomise(a, scale, bias);
  const auto statement = [&] {
    for (Index i = 0; i < m; ++i) r.row(i) = a.row(i) * scale + bias;
  };
  run.time(statement, r);
}

BENCH(by_column) {
  const Index m = extents[0], n = extents[1];
  Matrix<double> a(m, n), r(m, n);
  Vector<double> mean(m), scale(m);
  randomise(a, mean, scale);
  const auto statement = [&] {
    for (Index i = 0; i < m; ++i) r.row(i) = (a.row(i) - mean[i]) * scale[i];
  };
  run.time(statement, r);
}

BENCH(outer) {
  const Index m = extents[0], n = extents[1];
  Matrix<float> r(m, n);
  Eigen::Array<float, 1, Eigen::Dynamic> x(m), y(n);
  randomise(x, y);
  const auto statement = [&] {
    for (Index i = 0; i < m; ++i) r.row(i) = exp(-square(x[i] - y));
  };
  run.time(statement, r);
}

BENCH(strided) {
  const Index n = extents[0];
  Matrix<float, 2> a(n, 2);
  Vector<float> r(n);
  randomise(a);
  run.time([&] { into(r) = a.col(0) * a.col(1); }, r);
}

BENCH(reversed) {
  const Index n = extents[0];
  Vector<double> a(n), b(n), r(n);
  randomise(a, b);
  run.time([&] { into(r) = a.reverse() + b; }, r);
}

BENCH(axpy) {
  const Index n = extents[0];
  Vector<float> x(n), y(n);
  randomise(x, y);
  run.time([&] { into(y) += 0.01F * x; }, y);
}

BENCH(adam) {
  const Index n = extents[0];
  Vector<float> g(n), m(n), v(n), w(n);
  randomise(g, m, v, w);
  const auto statement = [&] {
    into(m) = 0.9F * m + 0.1F * g;
    into(v) = 0.999F * v + 0.001F * square(g);
    into(w) -= 0.01F * m / (sqrt(v) + 1e-8F);
  };
  run.time(statement, m, v, w);
}

BENCH(dot) {
  const Index n = extents[0];
  Vector<float> a(n), b(n);
  float r = 0;
  randomise(a, b);
  run.time([&] { r = (a * b).sum(); }, r);
}

BENCH(distance) {
  const Index n = extents[0];
  Vector<double> a(n), b(n);
  double r = 0;
  randomise(a, b);
  run.time([&] { r = (a - b).matrix().norm(); }, r);
}

BENCH(max_error) {
  const Index n = extents[0];
  Vector<float> a(n), b(n);
  float r = 0;
  randomise(a, b);
  run.time([&] { r = abs(a - b).maxCoeff(); }, r);
}

BENCH(argmax) {
  const Index n = extents[0];
  Vector<double> a(n);
  Index r = 0;
  randomise(a);
  run.time([&] { a.maxCoeff(&r); }, r);
}

BENCH(variance) {
  const Index n = extents[0];
  Vector<double> a(n);
  double r = 0;
  randomise(a);
  run.time([&] { r = square(a - a.mean()).mean(); }, r);
}

BENCH(count) {
  const Index n = extents[0];
  Vector<float> a(n), b(n);
  Index r = 0;
  randomise(a, b);
  run.time([&] { r = (a > b).count(); }, r);
}

BENCH(short_rows) {
  const Index n = extents[0];
  Matrix<float, 3> p(n, 3);
  Vector<float> r(n);
  randomise(p);
  run.time([&] { into(r) = square(p).rowwise().sum(); }, r);
}

BENCH(look_up) {
  const Index n = extents[0];
  Vector<std::int32_t> index(n);
  Vector<float> table(256), a(n), r(n);
  // An indexed view would copy a vector of indices.
  const Eigen::Map<const Vector<std::int32_t>> indices(index.data(), n);
  randomise(index, table, a);
  run.time([&] { into(r) = table(indices) * a; }, r);
}

}  // namespace
}  // namespace bench
