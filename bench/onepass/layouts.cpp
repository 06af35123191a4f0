#include <cstdint>
#include <onepass/onepass.hpp>

#include "harness/harness.hpp"

namespace bench {
namespace {

using namespace onepass;

BENCH(stencil) {
  Tensor<double> u(extents), r(extents);
  const Slice inner(1, -1), before(0, -2), after(2, none);
  randomise(u);
  const auto statement = [&] {
    r(inner, inner) = u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after) -
                      4 * u(inner, inner);
  };
  run.time(statement, r);
}

BENCH(transposed) {
  Tensor<double> a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { r = a + b.T(); }, r);
}

BENCH(section) {
  const Shape padded{extents[0], extents[1] + 4, extents[2] + 8};
  Tensor<double> a(padded), b(padded), c(padded), r(padded);
  const Slice all, rows(0, extents[1]), columns(0, extents[2]);
  randomise(a, b, c);
  const auto statement = [&] {
    r(all, rows, columns) = a(all, rows, columns) * b(all, rows, columns) + c(all, rows, columns);
  };
  run.time(statement, r);
}

BENCH(normalise) {
  Tensor<std::uint8_t> image(extents);
  Tensor<float> mean({3}), scale({3}), r(extents);
  randomise(image, mean, scale);
  run.time([&] { r = (image - mean) * scale; }, r);
}

BENCH(planar) {
  Tensor<std::uint8_t> image(extents), r({3, extents[0], extents[1]});
  randomise(image);
  run.time([&] { r = permute_dims(image, {2, 0, 1}); }, r);
}

BENCH(softmax) {
  Tensor<float> a(extents), r(extents);
  randomise(a);
  run.time([&] { r = softmax(a); }, r);
}

BENCH(sum_axis_0) {
  Tensor<double> a(extents), r({extents[1]});
  randomise(a);
  run.time([&] { r = deferred::sum(a, {0}); }, r);
}

BENCH(sum_axis_1) {
  Tensor<double> a(extents), r({extents[0]});
  randomise(a);
  run.time([&] { r = deferred::sum(a, {1}); }, r);
}

}  // namespace
}  // namespace bench
