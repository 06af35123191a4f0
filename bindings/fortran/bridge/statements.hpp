#pragma once

#include "reader.hpp"

namespace onepass::fortran {

/// The value as Fortran assigns it to these elements: of their shape or a scalar, and logical only
/// where they are.
Expression conforming(Value value, const core::Array& destination, int type);

/// The elements that a tensor must already have.
const ArrayBlock& existing_elements(const char* operation, const State& tensor);

}  // namespace onepass::fortran
