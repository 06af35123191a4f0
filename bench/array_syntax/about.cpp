#include "harness/harness.hpp"

std::string bench::about() { return "array syntax in " FORTRAN_COMPILER; }
