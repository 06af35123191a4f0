#include "cpu/nest.hpp"

#include <algorithm>
#include <cstdlib>

namespace onepass::cpu {
namespace {

bool belongs_inside(const Loop& loop, const Loop& other, std::span<const int> deciding) {
  for (const int stream : deciding) {
    const std::int64_t own = std::abs(loop.strides[stream]);
    const std::int64_t theirs = std::abs(other.strides[stream]);
    if (own != 0 && theirs != 0) return own < theirs;
  }
  return false;
}

bool continues(const Loop& outer, const Loop& inner) {
  return std::ranges::equal(outer.strides, inner.strides, {}, {},
                            [&](std::int64_t stride) { return stride * inner.extent; });
}

}  // namespace

std::vector<plan::Access> streams_of(const plan::Pass& pass) {
  std::vector<plan::Access> streams = pass.inputs;
  for (const plan::Result& result : pass.results) streams.push_back(result.to);
  return streams;
}

Nest make_nest(const Shape& shape, core::AxisSet axes, std::span<const plan::Access> streams,
               std::span<const int> deciding) {
  Nest sorted;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!core::contains(axes, axis) || shape[axis] == 1) continue;
    Loop loop{shape[axis], {}};
    for (const plan::Access& stream : streams) loop.strides.push_back(stream.layout.strides[axis]);
    auto place = sorted.end();
    while (place != sorted.begin() && belongs_inside(place[-1], loop, deciding)) --place;
    sorted.insert(place, std::move(loop));
  }
  Nest merged;
  for (Loop& loop : sorted) {
    if (!merged.empty() && continues(merged.back(), loop)) {
      loop.extent *= merged.back().extent;
      merged.pop_back();
    }
    merged.push_back(std::move(loop));
  }
  if (merged.empty()) merged.push_back(unit_loop(streams.size()));
  return merged;
}

std::int64_t total_extent(std::span<const Loop> loops) {
  std::int64_t total = 1;
  for (const Loop& loop : loops) total *= loop.extent;
  return total;
}

}  // namespace onepass::cpu
