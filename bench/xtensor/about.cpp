#include <xsimd/config/xsimd_config.hpp>
#include <xtensor/core/xtensor_config.hpp>

#include "harness/harness.hpp"

std::string bench::about() {
  using std::to_string;
  return "xtensor " + to_string(XTENSOR_VERSION_MAJOR) + '.' + to_string(XTENSOR_VERSION_MINOR) +
         " with xsimd " + to_string(XSIMD_VERSION_MAJOR) + '.' + to_string(XSIMD_VERSION_MINOR);
}
