#pragma once

#include <sstream>

#include "onepass/dtype.hpp"
#include "onepass/error.hpp"
#include "onepass/shape.hpp"

namespace onepass::core {

inline std::ostream& operator<<(std::ostream& stream, DType type) {
  return stream << name_of(type);
}

/// The parts as text, whatever locale the host has set.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

/// Throws "operation: parts...".
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Error::Kind kind, const char* operation,
                                                 const Parts&... parts) {
  throw Error(kind, text(operation, ": ", parts...));
}

}  // namespace onepass::core
