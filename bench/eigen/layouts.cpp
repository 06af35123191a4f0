#include <cstdint>

#include "common.hpp"
#include "harness/harness.hpp"

namespace bench {
namespace {

BENCH(stencil) {
  const Index m = extents[0], n = extents[1];
  Matrix<double> u(m, n), r(m, n);
  r.setZero();
  const auto at = [=](auto& x, Index i, Index j) { return x.block(i, j, m - 2, n - 2); };
  randomise(u);
  const auto statement = [&] {
    into(at(r, 1, 1)) = at(u, 0, 1) + at(u, 2, 1) + at(u, 1, 0) + at(u, 1, 2) - 4 * at(u, 1, 1);
  };
  run.time(statement, r);
}

BENCH(transposed) {
  const Index m = extents[0], n = extents[1];
  Matrix<double> a(m, n), b(m, n), r(m, n);
  randomise(a, b);
  run.time([&] { into(r) = a + b.transpose(); }, r);
}

BENCH(section) {
  const Index blocks = extents[0], height = extents[1], width = extents[2];
  const Index m = blocks * (height + 4), n = width + 8;
  Matrix<double> a(m, n), b(m, n), c(m, n), r(m, n);
  r.setZero();
  randomise(a, b, c);
  const auto statement = [&] {
    for (Index top = 0; top < m; top += height + 4) {
      const auto section = [=](auto& x) { return x.block(top, 0, height, width); };
      section(r) = section(a) * section(b) + section(c);
    }
  };
  run.time(statement, r);
}

BENCH(normalise) {
  const Index pixels = extents[0] * extents[1];
  Matrix<std::uint8_t, 3> image(pixels, 3);
  Matrix<float, 3> r(pixels, 3);
  Eigen::Array<float, 1, 3> mean, scale;
  randomise(image, mean, scale);
  run.time([&] { into(r) = (image.cast<float>().rowwise() - mean).rowwise() * scale; }, r);
}

BENCH(planar) {
  const Index pixels = extents[0] * extents[1];
  Matrix<std::uint8_t, 3> image(pixels, 3);
  Eigen::Array<std::uint8_t, Eigen::Dynamic, 3, Eigen::ColMajor> r(pixels, 3);
  randomise(image);
  run.time([&] { into(r) = image; }, r);
}

BENCH(softmax) {
  const Index m = extents[0], n = extents[1];
  Matrix<float> a(m, n), r(m, n);
  randomise(a);
  const auto statement = [&] {
    for (Index i = 0; i < m; ++i) {
      r.row(i) = exp(a.row(i) - a.row(i).maxCoeff());
      r.row(i) *= 1 / r.row(i).sum();
    }
  };
  run.time(statement, r);
}

BENCH(sum_axis_0) {
  const Index m = extents[0], n = extents[1];
  Matrix<double> a(m, n);
  Eigen::Array<double, 1, Eigen::Dynamic> r(n);
  randomise(a);
  run.time([&] { into(r) = a.colwise().sum(); }, r);
}

BENCH(sum_axis_1) {
  const Index m = extents[0], n = extents[1];
  Matrix<double> a(m, n);
  Vector<double> r(m);
  randomise(a);
  run.time([&] { into(r) = a.rowwise().sum(); }, r);
}

}  // namespace
}  // namespace bench
