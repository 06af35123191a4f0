// The pixel multiply in exact integer arithmetic.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "onepass/pixel_policy.hpp"
#include "support/values.hpp"

namespace onepass::test {

inline constexpr std::array roundings{Rounding::toward_zero, Rounding::down, Rounding::nearest_up,
                                      Rounding::nearest_even};

/// Each scale, overflow and rounding, with from 0 to this many fraction bits.
std::vector<PixelPolicy> every_policy(int most_fraction_bits);

/// As the enumerator is spelt.
std::string describe(Rounding rounding);
std::string describe(const PixelPolicy& policy);

/// The products scaled, rounded and fitted to `type`.
core::Array exact_pixels(const std::vector<std::int64_t>& products, DType type,
                         const PixelPolicy& policy);
/// The same from factors, which broadcast.
Values exact_pixels(const Values& a, const Values& b, DType type, const PixelPolicy& policy);

}  // namespace onepass::test
