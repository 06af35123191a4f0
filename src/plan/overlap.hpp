// Whether strided arrays share bytes. Each answer is exact, unless the search for it grows too
// long, which only contrived strides cause; then it is yes.
#pragma once

#include "onepass/core/array.hpp"

namespace onepass::plan {

/// `distance` is from `a`'s first element to `b`'s.
bool share_bytes(const core::Descriptor& a, const core::Descriptor& b, std::int64_t distance);

bool overlaps_itself(const core::Descriptor& array);

/// Whether `part`, whose data is `distance` bytes after the whole's, could be a view of it. Both
/// have elements, of one size.
bool lies_within(const core::Descriptor& part, const core::Descriptor& whole,
                 std::int64_t distance);

}  // namespace onepass::plan
