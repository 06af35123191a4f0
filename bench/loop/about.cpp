// The plain loops themselves are in rows/.
#include "harness/harness.hpp"

std::string bench::about() { return "plain loops from compiler version " __VERSION__; }
