#include <opencv2/core.hpp>
#include <string_view>

#include "harness/harness.hpp"
#include "rows/pixel_multiplies.hpp"

namespace bench {

std::string about() { return "OpenCV " + cv::getVersionString(); }

namespace {

using f16 = _Float16;

template <class T>
constexpr int depth = cv::traits::Depth<T>::value;
template <>
constexpr int depth<f16> = CV_16F;

/// A matrix that the harness can also see as an array.
template <class T>
struct Image {
  cv::Mat mat;

  explicit Image(const Extents& extents, int channels = 3)
      : mat(static_cast<int>(extents[0]), static_cast<int>(extents[1]),
            CV_MAKETYPE(depth<T>, channels)) {}
  T* data() const { return reinterpret_cast<T*>(mat.data); }
  std::size_t size() const { return mat.total() * mat.channels(); }
};

/// OpenCV always saturates and takes ties to even. For other policies it does that instead.
template <class A, class B, class Out>
void time_multiply(Run& run, const Extents& extents, int divisor, std::string_view rounding) {
  Image<A> a(extents);
  Image<B> b(extents);
  Image<Out> r(extents);
  randomise(a, b);
  const auto statement = [&] { cv::multiply(a.mat, b.mat, r.mat, 1.0 / divisor, depth<Out>); };
  if (rounding == "nearest_even" || (rounding == "nearest_up" && divisor % 2 == 1)) {
    run.time(statement, r);
  } else {
    run.time_unchecked(statement);
  }
}

#define BENCH_MULTIPLY(name, group, A, B, Out, divisor, rounding, overflow) \
  BENCH(name) { time_multiply<A, B, Out>(run, extents, divisor, #rounding); }
BENCH_PIXEL_MULTIPLIES(BENCH_MULTIPLY)

BENCH(u8_alpha) {
  Image<u8> a(extents), alpha(extents, 1), spread(extents), r(extents);
  randomise(a, alpha);
  const auto statement = [&] {
    const cv::Mat planes[] = {alpha.mat, alpha.mat, alpha.mat};
    cv::merge(planes, 3, spread.mat);
    cv::multiply(a.mat, spread.mat, r.mat, 1.0 / 255);
  };
  run.time(statement, r);
}

BENCH(u8_gains) {
  Image<u8> a(extents), gains({1, 1}), r(extents);
  randomise(a, gains);
  const cv::Scalar factors(gains.data()[0], gains.data()[1], gains.data()[2]);
  run.time([&] { cv::multiply(a.mat, factors, r.mat, 1.0 / 255); }, r);
}

BENCH(u8_add) {
  Image<u8> a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { cv::add(a.mat, b.mat, r.mat); }, r);
}

BENCH(u8_difference) {
  Image<u8> a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { cv::absdiff(a.mat, b.mat, r.mat); }, r);
}

}  // namespace
}  // namespace bench
