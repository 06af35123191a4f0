#include "plan/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <vector>

namespace onepass::plan {
namespace {

/// The sums `start + stride[0] * i[0] + ...` over bounded indices.
class Lattice {
 public:
  explicit Lattice(std::int64_t start) : start_(start) {}

  /// Adds an index that runs from `first` to `last`.
  void add(std::int64_t stride, std::int64_t first, std::int64_t last) {
    start_ += std::min(stride * first, stride * last);
    if (stride != 0 && last > first) reach_[std::abs(stride)] += last - first;
  }

  /// Whether any sum lies from `low` to `high`.
  bool meets(std::int64_t low, std::int64_t high) {
    Axis smaller{};
    for (const auto& [stride, last] : reach_) {
      smaller = {stride, last, smaller.span + stride * last, std::gcd(smaller.divisor, stride)};
      axes_.push_back(smaller);
    }
    return search(std::ssize(axes_), low - start_, high - start_);
  }

 private:
  struct Axis {
    std::int64_t stride;
    std::int64_t last;
    std::int64_t span;     ///< the largest sum of this axis and the smaller ones
    std::int64_t divisor;  ///< of all their sums
  };

  bool search(std::ptrdiff_t count, std::int64_t low, std::int64_t high) {
    if (high < 0) return false;
    if (low <= 0) return true;
    if (count == 0) return false;
    const Axis& axis = axes_[count - 1];
    if (low > axis.span || high / axis.divisor * axis.divisor < low) return false;
    const std::int64_t rest = axis.span - axis.stride * axis.last;
    for (std::int64_t i = std::min(axis.last, high / axis.stride);
         i >= 0 && i * axis.stride + rest >= low; --i) {
      if (--budget_ < 0 || search(count - 1, low - i * axis.stride, high - i * axis.stride)) {
        return true;
      }
    }
    return false;
  }

  std::int64_t start_;
  std::map<std::int64_t, std::int64_t> reach_;
  std::vector<Axis> axes_;
  int budget_ = 1 << 20;
};

}  // namespace

bool share_bytes(const core::Descriptor& a, const core::Descriptor& b, std::int64_t distance) {
  Lattice gaps(distance);
  for (int axis = 0; axis < a.shape.size(); ++axis)
    gaps.add(-a.byte_strides[axis], 0, a.shape[axis] - 1);
  for (int axis = 0; axis < b.shape.size(); ++axis)
    gaps.add(b.byte_strides[axis], 0, b.shape[axis] - 1);
  return gaps.meets(1 - size_of(b.dtype), size_of(a.dtype) - 1);
}

bool overlaps_itself(const core::Descriptor& array) {
  if (array.dense) return false;
  // Two different indices first differ on some axis, and either may be called the greater.
  for (int first = 0; first < array.shape.size(); ++first) {
    if (array.shape[first] == 1) continue;
    Lattice gaps(0);
    for (int axis = first; axis < array.shape.size(); ++axis) {
      const std::int64_t last = array.shape[axis] - 1;
      gaps.add(array.byte_strides[axis], axis == first ? 1 : -last, last);
    }
    if (gaps.meets(1 - size_of(array.dtype), size_of(array.dtype) - 1)) return true;
  }
  return false;
}

bool lies_within(const core::Descriptor& part, const core::Descriptor& whole,
                 std::int64_t distance) {
  // The whole as evenly spaced runs, each with the indices along it that the part leaves free.
  std::map<std::int64_t, std::int64_t> extents;
  for (int axis = 0; axis < whole.shape.size(); ++axis) {
    const std::int64_t stride = whole.byte_strides[axis];
    distance -= std::min<std::int64_t>(stride * (whole.shape[axis] - 1), 0);
    if (stride != 0 && whole.shape[axis] > 1) extents[std::abs(stride)] = whole.shape[axis];
  }
  struct Run {
    std::int64_t stride;
    std::int64_t room;
  };
  std::vector<Run> runs;
  for (const auto& [stride, extent] : extents) {
    if (!runs.empty() && runs.back().stride * (runs.back().room + 1) == stride) {
      runs.back().room = (runs.back().room + 1) * extent - 1;
    } else {
      runs.push_back({stride, extent - 1});
    }
  }
  const auto move = [&](std::int64_t bytes, std::int64_t times) {
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
      run->room -= bytes / run->stride * times;
      bytes %= run->stride;
      if (run->room < 0) return false;
    }
    return bytes == 0;
  };
  for (int axis = 0; axis < part.shape.size(); ++axis) {
    const std::int64_t stride = part.byte_strides[axis];
    distance += std::min<std::int64_t>(stride * (part.shape[axis] - 1), 0);
    if (part.shape[axis] > 1 && !move(std::abs(stride), part.shape[axis] - 1)) return false;
  }
  return distance >= 0 && move(distance, 1);
}

}  // namespace onepass::plan
