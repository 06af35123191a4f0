#include "formulas.hpp"

namespace bench {

void multiply(Floats& r, const Floats& a, const Floats& b) { into(r) = a * b; }

void arithmetic(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c,
                const Doubles& d) {
  into(r) = a * b + c * d - 0.5 * (a + d);
}

void horner(Floats& r, const Floats& a) {
  into(r) = (((((0.1F * a + 0.2F) * a + 0.3F) * a + 0.4F) * a + 0.6F) * a + 0.7F) * a + 0.8F;
}

double log_density(const Doubles& a, const Doubles& b, const Doubles& c) {
  return (-0.5 * square((a - b) / c) - log(c) - 0.9189385332046727).sum();
}

void saturation(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c,
                const Doubles& d) {
  into(r) = (b > 0.7).select(0.622 * exp(17.67 * (a - 0.73) / (a + 2.0)) / (c + 9.0), 0.0 * d);
}

void haversine(Doubles& r, const Doubles& a, const Doubles& b, const Doubles& c, const Doubles& d) {
  into(r) = 12742.0 *
            asin(sqrt(square(sin((c - a) / 2.0)) + cos(a) * cos(c) * square(sin((d - b) / 2.0))));
}

void gate(Floats& r, const Floats& a, const Floats& b, const Floats& c, const Floats& d) {
  into(r) = b / (1.0F + exp(-a)) + c * tanh(d);
}

void mask(Floats& r, const Floats& a, const Floats& b, const Floats& c, const Floats& d) {
  // Eigen vectorises a select on one comparison, but not on two joined by `&&`.
  into(r) = (a > b).select((c < 0.875F).select(a * d, b - d), b - d);
}

}  // namespace bench
