// Plain scalars. Nothing here depends on the caller's floating-point mode, or raises its flags.
#pragma once

#include <optional>

#include "onepass/core/expression.hpp"

namespace onepass::core {

/// Nothing where an integer does not fit an integer type.
std::optional<Scalar> try_convert(Scalar value, DType type);

/// As `try_convert`, with an error instead.
Scalar convert_slowly(const char* operation, Scalar value, DType type);

inline Scalar convert(const char* operation, Scalar value, DType type) {
  if (value.type == type) return value;
  if (value.type == DType::int32 && is_float(type)) {
    value = static_cast<double>(static_cast<std::int32_t>(value.bits));
    if (type == DType::float64) return value;
  }
  if (value.type == DType::float64 && type == DType::float32) {
    return {round_to_format<8, 23>(value.bits), type};
  }
  return convert_slowly(operation, value, type);
}

double to_double(Scalar value);
std::string to_string(Scalar value);

}  // namespace onepass::core
