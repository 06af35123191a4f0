// Errors on their way to Fortran.
#pragma once

#include <cstdint>
#include <string>

#include "core/fail.hpp"

namespace onepass::fortran {

/// The text that Fortran fetches after a call: a message, or a result such as `to_string`'s.
std::string& reply();

/// Reverses each list of integers in brackets. Shapes reach the engine reversed, and every message
/// shows them so, whether it is the engine's or from here.
std::string in_fortran_order(const std::string& text);

/// Makes the exception being handled the reply, and gives its status as the C interface does.
int current_status() noexcept;

template <class Body>
int guard(Body&& body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    return current_status();
  }
}

}  // namespace onepass::fortran
