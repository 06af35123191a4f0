// A model runs the same statements on the same arrays at every step. Once a thread has seen one
// several times it keeps a kernel for it, which spares building and looking up the expression.
#pragma once

#include "record.hpp"

namespace onepass::fortran {

/// Makes the assignment if it is such a repeat, and says whether it did. `may_convert` is false for
/// a tensor that would take the value's kind and shape instead of keeping its own.
bool try_repeat(const Layout& destination, std::byte* data, bool may_convert, const State& value);

}  // namespace onepass::fortran
