// Whether strided arrays share bytes. Each answer is exact, unless the search for it grows too
// long, which only contrived strides cause; then it is yes.
#pragma once

#include "onepass/core/array.hpp"

namespace onepass::plan {

/// `distance` is from `a`'s first element to `b`'s.
bool share_bytes(const core::Descriptor& a, const core::Descriptor& b, std::int64_t distance);

bool overlaps_itself(const core::Descriptor& array);

}  // namespace onepass::plan
