// The eight expressions, apart from the harness so that their compile time can be measured.
#pragma once

#include "common.hpp"

namespace bench {

using Floats = Vector<float>;
using Doubles = Vector<double>;

void multiply(Floats& r, const Floats& a, const Floats& b);
void arithmetic(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c, const Doubles& d);
void horner(Floats& r, const Floats& a);
double log_density(const Doubles& a, const Doubles& b, const Doubles& c);
void saturation(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c, const Doubles& d);
void haversine(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c, const Doubles& d);
void gate(Floats& r, const Floats& a, const Floats& b, const Floats& c, const Floats& d);
void mask(Floats& r, const Floats& a, const Floats& b, const Floats& c, const Floats& d);

}  // namespace bench
