// The scalar definitions of pixel arithmetic.
#pragma once

#include "onepass/pixel_policy.hpp"
#include "ops/scalar.hpp"

namespace onepass::scalar {

// Clamping `b` to what `a` leaves room for needs no wider type.
template <Int T>
ONEPASS_SCALAR T saturating_add(T a, T b) {
  using Limits = std::numeric_limits<T>;
  const auto least = T(Limits::min() - minimum(a, T(0)));
  const auto most = T(Limits::max() - maximum(a, T(0)));
  return T(a + minimum(maximum(b, least), most));
}

template <Int T>
ONEPASS_SCALAR T saturating_subtract(T a, T b) {
  if constexpr (std::is_unsigned_v<T>) {
    return T(a - minimum(a, b));
  } else {
    using Limits = std::numeric_limits<T>;
    const auto least = T(maximum(a, T(-1)) - Limits::max());
    const auto most = T(minimum(a, T(-1)) - Limits::min());
    return T(a - minimum(maximum(b, least), most));
  }
}

template <Native T>
ONEPASS_SCALAR T absolute_difference(T a, T b) {
  if constexpr (Float<T>) {
    return abs(a - b);
  } else {
    const auto distance = Bits<T>(subtract(maximum(a, b), minimum(a, b)));
    return T(minimum(distance, Bits<T>(std::numeric_limits<T>::max())));
  }
}

/// The integer of twice the width, which holds any product of two `T`.
template <Int T>
using Doubled = type_of<core::integer_type(2 * sizeof(T), std::is_signed_v<T>)>;

/// The divisor is odd, so there are no ties.
template <std::unsigned_integral T>
  requires(sizeof(T) <= 2)
ONEPASS_SCALAR T blend(T front, T back, T alpha) {
  constexpr Doubled<T> opaque = std::numeric_limits<T>::max();
  const auto total =
      Doubled<T>(Doubled<T>(front) * alpha + Doubled<T>(back) * T(~alpha) + opaque / 2);
  return T(total / opaque);
}

/// A checked `PixelPolicy` for integers. Its bits are the last operand of `pixel_multiply`, so that
/// one plan serves every policy.
struct PixelRule {
  std::uint8_t shift;  ///< the product is divided by 2^shift,
  bool by_255;         ///< and then perhaps by 255
  Rounding rounding;
  Overflow overflow;
};

template <Int T>
  requires(sizeof(T) < 4 || std::is_same_v<T, std::int32_t>)
ONEPASS_SCALAR T pixel_multiply(T a, T b, std::uint32_t rule_bits) {
  const auto rule = bit_cast<PixelRule>(rule_bits);
  const std::int64_t product = std::int64_t{a} * b;
  const std::int64_t divisor = std::int64_t{rule.by_255 ? 255 : 1} << rule.shift;
  const std::int64_t shifted = product >> rule.shift;
  std::int64_t result = rule.by_255 ? floor_divide<std::int64_t>(shifted, 255) : shifted;
  const std::int64_t rest = product - result * divisor;
  switch (rule.rounding) {
    case Rounding::toward_zero: result += std::int64_t{product < 0 && rest != 0}; break;
    case Rounding::down: break;
    case Rounding::nearest_up: result += std::int64_t{2 * rest >= divisor}; break;
    case Rounding::nearest_even: result += std::int64_t{2 * rest + (result & 1) > divisor}; break;
  }
  if (rule.overflow == Overflow::wrap) return T(result);
  using Limits = std::numeric_limits<T>;
  return T(minimum<std::int64_t>(maximum<std::int64_t>(result, Limits::min()), Limits::max()));
}

}  // namespace onepass::scalar
