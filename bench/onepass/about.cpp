#include <onepass/settings.hpp>

#include "harness/harness.hpp"

std::string bench::about() {
  return "Onepass on " + onepass::cpu_target() + " with " + std::to_string(onepass::num_threads()) +
         " threads";
}
