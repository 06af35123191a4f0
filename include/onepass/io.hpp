// Printing, and NumPy's `.npy` files.
#pragma once

#include <iosfwd>
#include <string>

#include "onepass/tensor.hpp"

namespace onepass {

/// The values, as NumPy prints them.
template <Operand X>
std::string to_string(const X& x) {
  return core::format(x.untyped());
}

template <class Traits, Operand X>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const X& x) {
  return stream << to_string(x);
}

/// Writes a `.npy` file. If that fails, a file that was there is left whole.
/// NumPy has no `bfloat16`, so that is stored as `float32`, which `load<bfloat16>` reads back.
template <Operand X>
void save(const std::string& path, const X& x) {
  core::save(path, x.untyped());
}

/// Reads a `.npy` file. Another stored type is converted if every value is exact in `E`.
template <Element E>
Tensor<E> load(const std::string& path) {
  return Tensor<E>(core::load(path, &dtype_of<E>));
}

}  // namespace onepass
