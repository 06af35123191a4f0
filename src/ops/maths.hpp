// The maths functions on single values. Vector routines stand in for them inside their domains.
#pragma once

#include <cmath>
#include <concepts>

#include "ops/digamma.hpp"
#include "ops/scalar.hpp"

namespace onepass::scalar {

// `float32` goes through `double`, where the C library's errors vanish in the final rounding.
#define ONEPASS_FROM_LIBM(name)                      \
  template <Float T, std::same_as<T>... Rest>        \
  ONEPASS_SCALAR T name(T a, Rest... rest) {         \
    return T(std::name(double(a), double(rest)...)); \
  }
ONEPASS_FROM_LIBM(pow)
ONEPASS_FROM_LIBM(hypot)
ONEPASS_FROM_LIBM(exp)
ONEPASS_FROM_LIBM(expm1)
ONEPASS_FROM_LIBM(log)
ONEPASS_FROM_LIBM(log1p)
ONEPASS_FROM_LIBM(log2)
ONEPASS_FROM_LIBM(log10)
ONEPASS_FROM_LIBM(sin)
ONEPASS_FROM_LIBM(cos)
ONEPASS_FROM_LIBM(tan)
ONEPASS_FROM_LIBM(asin)
ONEPASS_FROM_LIBM(acos)
ONEPASS_FROM_LIBM(atan)
ONEPASS_FROM_LIBM(atan2)
ONEPASS_FROM_LIBM(sinh)
ONEPASS_FROM_LIBM(cosh)
ONEPASS_FROM_LIBM(tanh)
ONEPASS_FROM_LIBM(asinh)
ONEPASS_FROM_LIBM(acosh)
ONEPASS_FROM_LIBM(atanh)
ONEPASS_FROM_LIBM(erf)
ONEPASS_FROM_LIBM(erfc)
#undef ONEPASS_FROM_LIBM

/// `exp` would magnify the rounding of the operands' difference, so that is put back.
template <Float T>
ONEPASS_SCALAR T logaddexp(T a, T b) {
  const double high = a > b ? a : b;
  const double low = a > b ? b : a;
  const double gap = a == b ? 0 : low - high;
  const double from_high = low - gap;
  const double lost = (low - (gap + from_high)) + (from_high - high);
  const double ratio = std::exp(gap);
  return T(high + std::log1p(std::fabs(lost) < 1 ? ratio + ratio * lost : ratio));
}

template <Float T>
ONEPASS_SCALAR T lgamma(T a) {
  int sign = 0;  // plain `lgamma` writes it to a global
  if (a < 0) {
    // Here the C library's `double` version has no bits to spare, and uses `long double` itself.
    return T(wide::compute([&](double x) { return ::lgammal_r(x, &sign); }, a));
  }
  return T(::lgamma_r(double(a), &sign));
}

}  // namespace onepass::scalar
