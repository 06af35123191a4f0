// Elements as NumPy writes them, whatever the locale and the floating-point mode.
#pragma once

#include <string>
#include <vector>

#include "onepass/core/array.hpp"

namespace onepass::io {

/// Each element of a row-major array, in one notation and padded to one width.
std::vector<std::string> aligned_texts(const core::Array& array);

/// The only element, with all the digits that tell it from its neighbours.
std::string scalar_text(const core::Array& array);

}  // namespace onepass::io
