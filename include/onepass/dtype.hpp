// Element types and NumPy 2's rules for mixing them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onepass/half.hpp"

// X(enumerator, C++ type)
#define ONEPASS_TYPES(X)           \
  X(boolean, bool)                 \
  X(int8, std::int8_t)             \
  X(int16, std::int16_t)           \
  X(int32, std::int32_t)           \
  X(int64, std::int64_t)           \
  X(uint8, std::uint8_t)           \
  X(uint16, std::uint16_t)         \
  X(uint32, std::uint32_t)         \
  X(uint64, std::uint64_t)         \
  X(float16, ::onepass::float16)   \
  X(bfloat16, ::onepass::bfloat16) \
  X(float32, float)                \
  X(float64, double)

namespace onepass {
namespace core {

// Outside `onepass` itself, where the enumerators would shadow the two half types.
enum class DType : std::uint8_t {
#define ONEPASS_ROW(name, type) name,
  ONEPASS_TYPES(ONEPASS_ROW)
#undef ONEPASS_ROW
};

}  // namespace core

using core::DType;

inline constexpr int dtype_count = static_cast<int>(DType::float64) + 1;

/// NumPy's name for the type.
constexpr const char* name_of(DType type) {
#define ONEPASS_ROW(name, type) #name,
  constexpr const char* names[] = {ONEPASS_TYPES(ONEPASS_ROW)};
#undef ONEPASS_ROW
  return type == DType::boolean ? "bool" : names[static_cast<int>(type)];
}

namespace core {

#define ONEPASS_ROW(name, type) sizeof(type),
inline constexpr std::uint8_t type_sizes[] = {ONEPASS_TYPES(ONEPASS_ROW)};
#undef ONEPASS_ROW

template <DType>
struct TypeOf;
#define ONEPASS_ROW(name, cpp_type) \
  template <>                       \
  struct TypeOf<DType::name> {      \
    using type = cpp_type;          \
  };
ONEPASS_TYPES(ONEPASS_ROW)
#undef ONEPASS_ROW

}  // namespace core

/// Bytes per element.
constexpr std::int64_t size_of(DType type) { return core::type_sizes[static_cast<int>(type)]; }

namespace core {

constexpr bool is_float(DType type) { return type >= DType::float16; }
constexpr bool is_half(DType type) { return type == DType::float16 || type == DType::bfloat16; }
constexpr bool is_signed(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_unsigned(DType type) { return type >= DType::uint8 && type <= DType::uint64; }
constexpr bool is_integer(DType type) { return is_signed(type) || is_unsigned(type); }

/// Orders the kinds: boolean, integer, float.
constexpr int kind_of(DType type) {
  return is_float(type) ? 2 : static_cast<int>(is_integer(type));
}

constexpr DType integer_type(std::int64_t bytes, bool is_signed) {
  const auto first = static_cast<int>(is_signed ? DType::int8 : DType::uint8);
  return static_cast<DType>(first + __builtin_ctzll(static_cast<std::uint64_t>(bytes)));
}

/// The narrowest float that NumPy takes to hold the type.
constexpr DType float_for(DType type) {
  if (is_float(type)) return type;
  if (size_of(type) == 1) return DType::float16;
  return size_of(type) == 2 ? DType::float32 : DType::float64;
}

}  // namespace core

/// The type in which two tensors meet.
constexpr DType promote(DType a, DType b) {
  using namespace core;
  if (a > b) return promote(b, a);
  if (a == b || a == DType::boolean) return b;
  if (is_float(a)) return is_half(b) ? DType::float32 : b;
  if (is_float(b)) return size_of(a) == 1 ? b : promote(float_for(a), b);
  if (is_signed(a) == is_signed(b)) return b;
  if (size_of(a) > size_of(b)) return a;
  return b == DType::uint64 ? DType::float64 : integer_type(2 * size_of(b), true);
}

/// A plain number: what can stand beside a tensor in an expression.
template <class T>
concept Number = (std::is_arithmetic_v<T> && (sizeof(T) <= 8 || std::is_floating_point_v<T>)) ||
                 std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

/// A type that the engine stores and computes in.
template <class T>
concept Element = Number<T> && sizeof(T) <= 8;

template <Number T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) return DType::boolean;
  if constexpr (std::is_same_v<T, float16>) return DType::float16;
  if constexpr (std::is_same_v<T, bfloat16>) return DType::bfloat16;
  if constexpr (std::is_integral_v<T>) return core::integer_type(sizeof(T), std::is_signed_v<T>);
  return sizeof(T) == 4 ? DType::float32 : DType::float64;
}();

template <DType Type>
using type_of = typename core::TypeOf<Type>::type;

}  // namespace onepass
