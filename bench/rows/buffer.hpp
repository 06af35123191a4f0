#pragma once

#include <span>

#include "harness/harness.hpp"

namespace bench {

/// An aligned array of zeros. A copy refers to the same elements, so a loop that captures it by
/// value works on a raw pointer.
template <class T>
struct Buffer : std::span<T> {
  explicit Buffer(Index count) : std::span<T>(static_cast<T*>(scratch(count * sizeof(T))), count) {}
};

}  // namespace bench
