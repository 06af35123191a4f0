#include <cstdint>
#include <xtensor/containers/xfixed.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/views/xview.hpp>

#include "common.hpp"

namespace bench {
namespace {

BENCH(stencil) {
  const auto shape = shape_of<2>(extents);
  xt::xtensor<double, 2> u(shape), r(shape, 0.0);
  const auto at = [m = extents[0], n = extents[1]](auto& x, Index i, Index j) {
    return xt::view(x, xt::range(i, i + m - 2), xt::range(j, j + n - 2));
  };
  randomise(u);
  const auto statement = [&] {
    noalias(at(r, 1, 1)) =
        at(u, 0, 1) + at(u, 2, 1) + at(u, 1, 0) + at(u, 1, 2) - 4.0 * at(u, 1, 1);
  };
  run.time(statement, r);
}

BENCH(transposed) {
  const auto shape = shape_of<2>(extents);
  xt::xtensor<double, 2> a(shape), b(shape), r(shape);
  randomise(a, b);
  run.time([&] { noalias(r) = a + transpose(b); }, r);
}

BENCH(section) {
  const auto shape = shape_of<3>({extents[0], extents[1] + 4, extents[2] + 8});
  xt::xtensor<double, 3> a(shape), b(shape), c(shape), r(shape, 0.0);
  const auto section = [m = extents[1], n = extents[2]](auto& x) {
    return xt::view(x, xt::all(), xt::range(0, m), xt::range(0, n));
  };
  randomise(a, b, c);
  run.time([&] { noalias(section(r)) = section(a) * section(b) + section(c); }, r);
}

BENCH(normalise) {
  const auto shape = shape_of<3>(extents);
  xt::xtensor<std::uint8_t, 3> image(shape);
  xt::xtensor<float, 3> r(shape);
  xt::xtensor_fixed<float, xt::xshape<3>> mean, scale;
  randomise(image, mean, scale);
  run.time([&] { noalias(r) = (xt::cast<float>(image) - mean) * scale; }, r);
}

BENCH(planar) {
  xt::xtensor<std::uint8_t, 3> image(shape_of<3>(extents)),
      r(shape_of<3>({3, extents[0], extents[1]}));
  randomise(image);
  run.time([&] { noalias(r) = xt::transpose(image, {2, 0, 1}); }, r);
}

BENCH(softmax) {
  const auto shape = shape_of<2>(extents);
  xt::xtensor<float, 2> a(shape), r(shape);
  const auto options = xt::keep_dims | xt::evaluation_strategy::immediate;
  randomise(a);
  const auto statement = [&] {
    noalias(r) = exp(a - xt::amax(a, {1}, options));
    noalias(r) /= xt::sum(r, {1}, options);
  };
  run.time(statement, r);
}

BENCH(sum_axis_0) {
  xt::xtensor<double, 2> a(shape_of<2>(extents));
  xt::xtensor<double, 1> r;
  randomise(a);
  run.time([&] { r = xt::sum(a, {0}, xt::evaluation_strategy::immediate); }, r);
}

BENCH(sum_axis_1) {
  xt::xtensor<double, 2> a(shape_of<2>(extents));
  xt::xtensor<double, 1> r;
  randomise(a);
  run.time([&] { r = xt::sum(a, {1}, xt::evaluation_strategy::immediate); }, r);
}

}  // namespace
}  // namespace bench
