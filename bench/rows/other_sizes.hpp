// The sizes of the rows in the group `others`.
#pragma once

#include "harness/harness.hpp"

namespace bench {

inline const std::vector<Extents> lengths = {{1'000}, {100'000}, {4'000'000}};
inline const std::vector<Extents> matrices = {{20, 50}, {400, 250}, {4'000, 1'000}};
inline const std::vector<Extents> triples = {{333, 3}, {33'334, 3}, {1'333'334, 3}};

}  // namespace bench
