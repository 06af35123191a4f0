#include <onepass/onepass.hpp>

#include "harness/harness.hpp"
#include "rows/pixel_multiplies.hpp"

namespace bench {
namespace {

using namespace onepass;
using f16 = float16;

template <class A, class B, class Formula>
void time_pixels(Run& run, const Shape& shape, const Shape& b_shape, Formula formula) {
  Tensor<A> a(shape);
  Tensor<B> b(b_shape);
  Tensor<element_t<decltype(formula(a, b))>> r(shape);
  randomise(a, b);
  run.time([&] { r = formula(a, b); }, r);
}

#define BENCH_MULTIPLY(name, group, A, B, Out, divisor, rounding, overflow)                        \
  BENCH(name) {                                                                                    \
    time_pixels<A, B>(run, extents, extents, [](const auto& a, const auto& b) {                    \
      return pixel_multiply<Out>(a, b, {1.0 / (divisor), Overflow::overflow, Rounding::rounding}); \
    });                                                                                            \
  }
BENCH_PIXEL_MULTIPLIES(BENCH_MULTIPLY)

Expr<u8> unit_product(const Tensor<u8>& a, const Tensor<u8>& b) {
  return pixel_multiply(a, b, {.scale = 1.0 / 255});
}

BENCH(u8_alpha) { time_pixels<u8, u8>(run, extents, {extents[0], extents[1], 1}, unit_product); }

BENCH(u8_gains) { time_pixels<u8, u8>(run, extents, {3}, unit_product); }

BENCH(u8_add) {
  time_pixels<u8, u8>(run, extents, extents,
                      [](const auto& a, const auto& b) { return saturating_add(a, b); });
}

BENCH(u8_difference) {
  time_pixels<u8, u8>(run, extents, extents,
                      [](const auto& a, const auto& b) { return absolute_difference(a, b); });
}

}  // namespace
}  // namespace bench
