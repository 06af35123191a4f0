// The maths functions on single values. Vector routines stand in for them inside their domains.
#pragma once

#include <cmath>
#include <concepts>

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

template <Float T>
ONEPASS_SCALAR T lgamma(T a) {
  int sign = 0;  // plain `lgamma` writes it to a global
  return T(::lgamma_r(double(a), &sign));
}

}  // namespace onepass::scalar
