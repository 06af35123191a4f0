#pragma once

#include "onepass/core/expression.hpp"

namespace onepass::core {

// `build`, for any operands: these convert scalars, broadcast shapes and report errors.
Reference build_in_general(Signature signature, Argument a);
Reference build_in_general(Signature signature, Argument a, Argument b);
Reference build_in_general(Signature signature, Argument a, Argument b, Argument c);

}  // namespace onepass::core
