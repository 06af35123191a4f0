// From a run-time type to a template, and element access at any alignment.
#pragma once

#include <cstddef>
#include <cstring>

#include "onepass/dtype.hpp"

namespace onepass::core {

/// Calls `f.template operator()<T>()` with the C++ type of `type`.
template <class F>
decltype(auto) with_type(DType type, F&& f) {
  switch (type) {
#define ONEPASS_ROW(name, cpp_type) \
  case DType::name: return f.template operator()<cpp_type>();
    ONEPASS_TYPES(ONEPASS_ROW)
#undef ONEPASS_ROW
  }
  __builtin_unreachable();
}

template <class T>
[[gnu::always_inline]] inline T load_element(const void* data, std::int64_t index = 0) {
  if constexpr (std::is_class_v<T>) {
    return T::from_bits(load_element<std::uint16_t>(data, index));
  } else {
    using Unaligned [[gnu::aligned(1), gnu::may_alias]] = T;
    return static_cast<const Unaligned*>(data)[index];
  }
}

template <class T>
[[gnu::always_inline]] inline void store_element(void* data, std::int64_t index, T value) {
  if constexpr (std::is_class_v<T>) {
    store_element(data, index, value.bits);
  } else {
    using Unaligned [[gnu::aligned(1), gnu::may_alias]] = T;
    static_cast<Unaligned*>(data)[index] = value;
  }
}

}  // namespace onepass::core
