#include <Eigen/Version>

#include "harness/harness.hpp"

std::string bench::about() { return "Eigen " EIGEN_VERSION_STRING; }
