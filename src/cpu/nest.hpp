// A pass's axes as loops: ordered by memory, and merged where they walk it evenly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/plan.hpp"

namespace onepass::cpu {

/// A pass's streams are its inputs and then its results.
std::vector<plan::Access> streams_of(const plan::Pass& pass);

struct Loop {
  std::int64_t extent;
  std::vector<std::int64_t> strides;  ///< for each stream
};

/// Outermost first.
using Nest = std::vector<Loop>;

/// The loops over some axes of `shape`; at least one. The first of the `deciding` streams that
/// moves along both of two axes says which is inside.
Nest make_nest(const Shape& shape, core::AxisSet axes, std::span<const plan::Access> streams,
               std::span<const int> deciding);

inline Loop unit_loop(std::size_t streams) { return {1, std::vector<std::int64_t>(streams)}; }

std::int64_t total_extent(std::span<const Loop> loops);

/// Moves each pointer to the position that `flat` counts in row-major order.
inline void seek(std::span<const Loop> loops, std::int64_t flat, std::byte** pointers) {
  for (std::size_t i = loops.size(); flat != 0;) {
    const Loop& loop = loops[--i];
    const std::int64_t index = flat < loop.extent ? flat : flat % loop.extent;
    flat = flat < loop.extent ? 0 : flat / loop.extent;
    for (std::size_t s = 0; s < loop.strides.size(); ++s) pointers[s] += index * loop.strides[s];
  }
}

}  // namespace onepass::cpu
