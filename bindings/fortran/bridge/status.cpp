#include "status.hpp"

#include <sstream>

#include "onepass/onepass.h"

namespace onepass::fortran {
namespace {

/// The engine ends a report of a NaN or an infinity with an index that starts at 0.
std::string indexed_from_one(std::string text) {
  if (!text.starts_with("ONEPASS_CHECK")) return text;
  std::size_t place = text.rfind(" at the index (");
  while ((place = text.find_first_of("0123456789", place)) != std::string::npos) {
    std::size_t length = 0;
    const std::string index = std::to_string(std::stoll(text.substr(place), &length) + 1);
    text.replace(place, length, index);
    place += index.size();
  }
  return text;
}

}  // namespace

std::string& reply() {
  thread_local std::string text;
  return text;
}

std::string in_fortran_order(const std::string& text) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t open = 0; (open = text.find('(', open)) != std::string::npos;) {
    const std::size_t close = text.find_first_not_of("-0123456789, ", ++open);
    if (close == std::string::npos || text[close] != ')') continue;
    std::istringstream items(text.substr(open, close - open));
    std::string reversed;
    for (std::string item; std::getline(items >> std::ws, item, ',');) {
      reversed.insert(0, reversed.empty() ? item : item + ", ");
    }
    result += text.substr(done, open - done) + reversed;
    done = close;
  }
  return result + text.substr(done);
}

int current_status() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      reply() = error.kind() == Error::Kind::file
                    ? error.what()
                    : in_fortran_order(indexed_from_one(error.what()));
      return ONEPASS_ERROR_VALUE + static_cast<int>(error.kind());
    }
  } catch (const std::exception&) {
    // Only memory can fail otherwise. This text is short enough to need none.
    reply() = "out of memory";
    return ONEPASS_ERROR_MEMORY;
  }
}

extern "C" {

void onepass_fortran_reply_length(std::int64_t* length) { *length = std::ssize(reply()); }

void onepass_fortran_reply(char* text) { reply().copy(text, reply().size()); }

}  // extern "C"

}  // namespace onepass::fortran
