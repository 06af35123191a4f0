// Arithmetic on 1080p RGB images.
#include <algorithm>
#include <cmath>
#include <limits>

#include "rows/buffer.hpp"
#include "rows/pixel_multiplies.hpp"

namespace bench {
namespace {

using f16 = _Float16;

const std::vector<Extents> frame = {{1080, 1920, 3}};

double toward_zero(double x) { return std::trunc(x); }
double down(double x) { return std::floor(x); }
double nearest_up(double x) { return std::floor(x + 0.5); }
double nearest_even(double x) { return std::nearbyint(x); }

Index saturate(Index x, Index lowest, Index highest) { return std::clamp(x, lowest, highest); }
Index wrap(Index x, Index /*lowest*/, Index /*highest*/) { return x; }

/// The inputs are small enough for a double to round rightly.
template <class Out, auto Round, auto Fit>
Out scaled(double product, int divisor) {
  if constexpr (std::is_integral_v<Out>) {
    using Limits = std::numeric_limits<Out>;
    return static_cast<Out>(
        Fit(static_cast<Index>(Round(product / divisor)), Limits::min(), Limits::max()));
  } else {
    return static_cast<Out>(product / divisor);
  }
}

/// Times `r[i] = pixel(a[i], b[place(i)])`, where `b` has `count` elements.
template <class A, class B, class Pixel, class Place>
void time_pixels(Run& run, const Extents& extents, Pixel pixel, Index count, Place place) {
  const Index n = extents[0] * extents[1] * extents[2];
  Buffer<A> a(n);
  Buffer<B> b(count);
  Buffer<decltype(pixel(A(), B()))> r(n);
  randomise(a, b);
  const auto loop = [=] {
    for (Index i = 0; i < n; ++i) r[i] = pixel(a[i], b[place(i)]);
  };
  run.time(loop, r);
}

template <class A, class B, class Pixel>
void time_pixels(Run& run, const Extents& extents, Pixel pixel) {
  time_pixels<A, B>(run, extents, pixel, extents[0] * extents[1] * extents[2], std::identity());
}

#define BENCH_MULTIPLY(name, group, A, B, Out, divisor, rounding, overflow)             \
  BENCH_ROW(name, group, frame,                                                         \
            #A " by " #B " to " #Out " at 1/" #divisor ", " #rounding ", " #overflow) { \
    time_pixels<A, B>(run, extents, [](double a, double b) {                            \
      return scaled<Out, rounding, overflow>(a * b, divisor);                           \
    });                                                                                 \
  }
BENCH_PIXEL_MULTIPLIES(BENCH_MULTIPLY)

u8 unit_product(u8 a, u8 b) { return static_cast<u8>((a * b + 127) / 255); }

BENCH_ROW(u8_alpha, "pixels", frame, "u8 (H, W, 3) by (H, W, 1) at 1/255") {
  time_pixels<u8, u8>(run, extents, unit_product, extents[0] * extents[1],
                      [](Index i) { return i / 3; });
}

BENCH_ROW(u8_gains, "pixels", frame, "u8 (H, W, 3) by three gains at 1/255") {
  time_pixels<u8, u8>(run, extents, unit_product, 3, [](Index i) { return i % 3; });
}

BENCH_ROW(u8_add, "pixels", frame, "u8 `saturating_add(a, b)`") {
  time_pixels<u8, u8>(run, extents,
                      [](int a, int b) { return static_cast<u8>(std::min(a + b, 255)); });
}

BENCH_ROW(u8_difference, "pixels", frame, "u8 `absolute_difference(a, b)`") {
  time_pixels<u8, u8>(run, extents, [](int a, int b) { return static_cast<u8>(std::abs(a - b)); });
}

}  // namespace
}  // namespace bench
