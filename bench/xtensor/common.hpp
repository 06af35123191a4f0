#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "harness/harness.hpp"

namespace bench {

template <std::size_t Rank>
std::array<std::size_t, Rank> shape_of(const Extents& extents) {
  std::array<std::size_t, Rank> shape{};
  std::copy_n(extents.begin(), Rank, shape.begin());
  return shape;
}

}  // namespace bench
