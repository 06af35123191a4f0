#include "formulas.hpp"
#include "harness/harness.hpp"

namespace bench {
namespace {

BENCH(multiply) {
  Floats a(extents), b(extents), r(extents);
  randomise(a, b);
  run.time([&] { multiply(r, a, b); }, r);
}

BENCH(arithmetic) {
  Doubles a(extents), b(extents), c(extents), d(extents), r(extents);
  randomise(a, b, c, d);
  run.time([&] { arithmetic(r, a, b, c, d); }, r);
}

BENCH(horner) {
  Floats a(extents), r(extents);
  randomise(a);
  run.time([&] { horner(r, a); }, r);
}

BENCH(log_density) {
  Doubles a(extents), b(extents), c(extents);
  double r = 0;
  randomise(a, b, c);
  run.time([&] { r = log_density(a, b, c); }, r);
}

BENCH(saturation) {
  Doubles a(extents), b(extents), c(extents), d(extents), r(extents);
  randomise(a, b, c, d);
  run.time([&] { saturation(r, a, b, c, d); }, r);
}

BENCH(haversine) {
  Doubles a(extents), b(extents), c(extents), d(extents), r(extents);
  randomise(a, b, c, d);
  run.time([&] { haversine(r, a, b, c, d); }, r);
}

BENCH(gate) {
  Floats a(extents), b(extents), c(extents), d(extents), r(extents);
  randomise(a, b, c, d);
  run.time([&] { gate(r, a, b, c, d); }, r);
}

BENCH(mask) {
  Floats a(extents), b(extents), c(extents), d(extents), r(extents);
  randomise(a, b, c, d);
  run.time([&] { mask(r, a, b, c, d); }, r);
}

BENCH(statement) { arithmetic_body(run, extents); }

BENCH(kernel) {
  Doubles a(extents), b(extents), c(extents), d(extents), r(extents);
  randomise(a, b, c, d);
  const onepass::Kernel kernel(r, a * b + c * d - 0.5 * (a + d));
  run.time([&] { kernel.run(); }, r);
}

}  // namespace
}  // namespace bench
