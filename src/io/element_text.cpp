#include "io/element_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/dispatch.hpp"
#include "core/float_mode.hpp"

namespace onepass::io {
namespace {

using Texts = std::vector<std::string>;

/// The most digits after the point in an array.
constexpr int precision = 8;

template <class... Format>
std::string to_text(Format... value_and_format) {
  char buffer[64];
  return {buffer, std::to_chars(buffer, std::end(buffer), value_and_format...).ptr};
}

double parse(const std::string& text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double rounded_to(DType type, double value) {
  switch (type) {
    case DType::float16: return float16(value);
    case DType::bfloat16: return bfloat16(value);
    case DType::float32: return static_cast<float>(value);
    default: return value;
  }
}

/// The decimal with the fewest digits that rounds to this value of the type.
double shortest_decimal(DType type, double value) {
  if (type == DType::float64) return value;
  if (type == DType::float32) {
    return parse(to_text(static_cast<float>(value), std::chars_format::scientific));
  }
  // Above a power of two the gap is twice as wide, so the nearest decimal may not be the only one
  // to try.
  const double nudged = value * (type == DType::float16 ? 1 + 0x1p-13 : 1 + 0x1p-10);
  for (int digits = 0;; ++digits) {
    for (const double centre : {value, nudged}) {
      const double decimal = parse(to_text(centre, std::chars_format::scientific, digits));
      if (rounded_to(type, decimal) == value) return decimal;
    }
  }
}

/// A number written as `whole.fraction`, then an exponent with its sign if there is one.
struct Digits {
  std::string whole;
  std::string fraction;
  std::string exponent;

  explicit Digits(const std::string& text) {
    const std::size_t e = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), e);
    whole = text.substr(0, point);
    if (point < e) fraction = text.substr(point + 1, e - point - 1);
    if (e < text.size()) exponent = text.substr(e + 1);
  }
};

/// The shortest digits, rounded to `precision` if they are more.
Digits digits_of(DType type, double value, std::chars_format notation) {
  Digits digits(to_text(shortest_decimal(type, value), notation));
  if (std::ssize(digits.fraction) > precision) {
    digits = Digits(to_text(value, notation, precision));
    digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  }
  return digits;
}

std::string non_finite_text(double value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

/// From this size, fixed notation would show digits that the type does not have.
double fixed_limit(DType type, double for_float64) {
  if (type == DType::float64) return for_float64;
  return type == DType::float32 ? 1e6 : 1e3;
}

bool needs_exponents(DType type, const std::vector<double>& values) {
  double least = HUGE_VAL;
  double most = 0;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    least = std::min(least, std::fabs(value));
    most = std::max(most, std::fabs(value));
  }
  return most >= fixed_limit(type, 1e8) || least < rounded_to(type, 1e-4) ||
         rounded_to(type, most / least) > 1000;
}

/// The points line up once the texts are padded on the left.
Texts float_texts(DType type, const std::vector<double>& values) {
  const bool scientific = needs_exponents(type, values);
  const auto notation = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  std::size_t fraction_width = 0;
  std::size_t exponent_width = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const Digits digits = digits_of(type, value, notation);
    fraction_width = std::max(fraction_width, digits.fraction.size());
    exponent_width = std::max(exponent_width, digits.exponent.size());
  }

  const auto text_of = [&](double value) {
    if (!std::isfinite(value)) return non_finite_text(value);
    Digits digits = digits_of(type, value, notation);
    if (!scientific) {
      digits.fraction.resize(fraction_width, ' ');
      return digits.whole + '.' + digits.fraction;
    }
    if (digits.fraction.size() < fraction_width) {
      digits = Digits(to_text(value, notation, static_cast<int>(fraction_width)));
    }
    if (digits.exponent.size() < exponent_width) digits.exponent.insert(1, 1, '0');
    return digits.whole + '.' + digits.fraction + 'e' + digits.exponent;
  };
  Texts texts(values.size());
  std::ranges::transform(values, texts.begin(), text_of);
  return texts;
}

std::string float_text(DType type, double value) {
  if (!std::isfinite(value)) return non_finite_text(value);
  const double decimal = shortest_decimal(type, value);
  const double size = std::fabs(value);
  if (size != 0 && (size < 1e-4 || size >= fixed_limit(type, 1e16))) {
    return to_text(decimal, std::chars_format::scientific);
  }
  const Digits digits(to_text(decimal, std::chars_format::fixed));
  return digits.whole + '.' + (digits.fraction.empty() ? "0" : digits.fraction);
}

/// Sorts the elements into floats, still to be written, and the texts of any other type.
void read_elements(const core::Array& array, std::vector<double>& floats, Texts& texts) {
  core::with_type(array->dtype, [&]<class T>() {
    for (std::int64_t i = 0; i < array->size; ++i) {
      if constexpr (std::is_same_v<T, bool>) {
        texts.emplace_back(core::load_element<std::uint8_t>(array->data, i) != 0 ? "True"
                                                                                 : "False");
      } else if constexpr (std::is_integral_v<T>) {
        texts.push_back(to_text(core::load_element<T>(array->data, i)));
      } else {
        floats.push_back(core::load_element<T>(array->data, i));
      }
    }
  });
}

}  // namespace

Texts aligned_texts(const core::Array& array) {
  const core::FloatMode mode;
  std::vector<double> floats;
  Texts texts;
  read_elements(array, floats, texts);
  if (!floats.empty()) texts = float_texts(array->dtype, floats);

  std::size_t width = array->dtype == DType::boolean ? sizeof("False") - 1 : 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

std::string scalar_text(const core::Array& array) {
  const core::FloatMode mode;
  std::vector<double> floats;
  Texts texts;
  read_elements(array, floats, texts);
  return floats.empty() ? texts[0] : float_text(array->dtype, floats[0]);
}

}  // namespace onepass::io
