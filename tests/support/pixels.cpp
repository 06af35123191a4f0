#include "support/pixels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace onepass::test {
namespace {

std::int64_t divided(std::int64_t product, std::int64_t divisor, Rounding rounding) {
  const std::int64_t truncated = product / divisor;
  const std::int64_t rest = std::abs(product % divisor);
  const std::int64_t away = truncated + (product < 0 ? -1 : 1);
  if (rest == 0 || rounding == Rounding::toward_zero) return truncated;
  if (rounding == Rounding::down) return std::min(truncated, away);
  if (2 * rest != divisor) return 2 * rest < divisor ? truncated : away;
  if (rounding == Rounding::nearest_up) return std::max(truncated, away);
  return truncated % 2 == 0 ? truncated : away;
}

}  // namespace

std::vector<PixelPolicy> every_policy(int most_fraction_bits) {
  std::vector<double> scales{1.0 / 255};
  for (int n = 0; n <= 15; ++n) scales.push_back(std::ldexp(1.0, -n));
  std::vector<PixelPolicy> policies;
  for (int fraction_bits = 0; fraction_bits <= most_fraction_bits; ++fraction_bits) {
    for (const double scale : scales) {
      for (const Rounding rounding : roundings) {
        policies.push_back({scale, Overflow::saturate, rounding, fraction_bits});
        policies.push_back({scale, Overflow::wrap, rounding, fraction_bits});
      }
    }
  }
  return policies;
}

std::string describe(Rounding rounding) {
  constexpr std::array names{"toward_zero", "down", "nearest_up", "nearest_even"};
  return names.at(static_cast<int>(rounding));
}

std::string describe(const PixelPolicy& policy) {
  return "1/" + std::to_string(std::lround(1 / policy.scale)) +
         (policy.overflow == Overflow::wrap ? ", wrap, " : ", saturate, ") +
         describe(policy.rounding) + ", fraction bits " + std::to_string(policy.fraction_bits);
}

core::Array exact_pixels(const std::vector<std::int64_t>& products, DType type,
                         const PixelPolicy& policy) {
  const std::int64_t divisor = std::llround(1 / policy.scale) << policy.fraction_bits;
  const auto least = static_cast<std::int64_t>(lowest(type));
  const auto most = static_cast<std::int64_t>(highest(type));
  const std::int64_t size = size_of(type);
  core::Array result = core::Array::allocate(type, {products.size()});
  std::byte* next = result->data;
  for (const std::int64_t product : products) {
    std::int64_t value = divided(product, divisor, policy.rounding);
    if (policy.overflow == Overflow::saturate) value = std::clamp(value, least, most);
    for (int i = 0; i < size; ++i) *next++ = static_cast<std::byte>(value >> (8 * i));
  }
  return result;
}

Values exact_pixels(const Values& a, const Values& b, DType type, const PixelPolicy& policy) {
  const Shape shape = broadcast(a.shape, b.shape);
  const Values x = broadcast(a, shape);
  const Values y = broadcast(b, shape);
  std::vector<std::int64_t> products(x.items.size());
  std::ranges::transform(x.items, y.items, products.begin(),
                         [](Wide p, Wide q) { return static_cast<std::int64_t>(p * q); });
  return {type, shape, read(exact_pixels(products, type, policy)).items};
}

}  // namespace onepass::test
