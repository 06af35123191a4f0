#pragma once

#include <cstdint>

#include "onepass/error.hpp"

namespace onepass::core {

/// Differs whenever a setting that plans depend on does. A front end that keeps kernels behind its
/// user's back compares it, since a kernel keeps the settings that it was made with.
ONEPASS_API std::uint64_t settings_stamp();

}  // namespace onepass::core
