// The eight expressions.
#pragma once

#include <xtensor/containers/xtensor.hpp>

namespace bench {

using Floats = xt::xtensor<float, 1>;
using Doubles = xt::xtensor<double, 1>;

void multiply(Floats& r, const Floats& a, const Floats& b);
void arithmetic(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c, const Doubles& d);
void horner(Floats& r, const Floats& a);
double log_density(const Doubles& a, const Doubles& b, const Doubles& c);
void saturation(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c, const Doubles& d);
void haversine(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c, const Doubles& d);
void gate(Floats& r, const Floats& a, const Floats& b, const Floats& c, const Floats& d);
void mask(Floats& r, const Floats& a, const Floats& b, const Floats& c, const Floats& d);

}  // namespace bench
