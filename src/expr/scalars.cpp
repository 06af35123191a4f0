#include "expr/scalars.hpp"

#include <charconv>
#include <utility>

#include "core/dispatch.hpp"
#include "core/fail.hpp"
#include "core/float_mode.hpp"
#include "ops/scalar.hpp"

namespace onepass::core {
namespace {

/// Calls `f` with the value as an `int64_t`, a `uint64_t` or a `double`.
template <class F>
auto widened(Scalar value, F&& f) {
  return with_type(value.type, [&]<class T>() {
    using Whole = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    using Wide = std::conditional_t<std::is_integral_v<T>, Whole, double>;
    return f(static_cast<Wide>(load_element<T>(&value.bits)));
  });
}

}  // namespace

std::optional<Scalar> try_convert(Scalar value, DType type) {
  const auto converted = [type](Scalar given) {
    return widened(given, [type]<class From>(From wide) {
      return with_type(type, [wide]<class To>() -> std::optional<Scalar> {
        if constexpr (std::is_same_v<To, bool>) {
          return wide != 0;
        } else {
          if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
            if (!std::in_range<To>(wide)) return std::nullopt;
          }
          return scalar::convert<To>(wide);
        }
      });
    });
  };
  return is_float(value.type) || is_float(type) ? FloatMode::compute(converted, value)
                                                : converted(value);
}

Scalar convert_slowly(const char* operation, Scalar value, DType type) {
  if (const std::optional<Scalar> converted = try_convert(value, type)) return *converted;
  fail(Error::Kind::overflow, operation, "the scalar ", to_string(value), " does not fit ", type);
}

double to_double(Scalar value) { return bit_cast<double>(convert("", value, DType::float64).bits); }

std::string to_string(Scalar value) {
  const FloatMode mode;
  char digits[32];
  const auto write = [&](auto number) {
    return std::to_chars(digits, std::end(digits), number).ptr;
  };
  return {digits, value.type == DType::float32 ? write(load_element<float>(&value.bits))
                                               : widened(value, write)};
}

}  // namespace onepass::core
