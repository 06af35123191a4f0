#include <span>

#include "formulas.hpp"
#include "harness/harness.hpp"

namespace bench {
namespace {

BENCH(multiply) {
  const Index n = extents[0];
  Floats a(n), b(n), r(n);
  randomise(a, b);
  run.time([&] { multiply(r, a, b); }, r);
}

BENCH(arithmetic) {
  const Index n = extents[0];
  Doubles a(n), b(n), c(n), d(n), r(n);
  randomise(a, b, c, d);
  run.time([&] { arithmetic(r, a, b, c, d); }, r);
}

BENCH(horner) {
  const Index n = extents[0];
  Floats a(n), r(n);
  randomise(a);
  run.time([&] { horner(r, a); }, r);
}

BENCH(log_density) {
  const Index n = extents[0];
  Doubles a(n), b(n), c(n);
  double r = 0;
  randomise(a, b, c);
  run.time([&] { r = log_density(a, b, c); }, r);
}

BENCH(saturation) {
  const Index n = extents[0];
  Doubles a(n), b(n), c(n), d(n), r(n);
  randomise(a, b, c, d);
  run.time([&] { saturation(r, a, b, c, d); }, r);
}

BENCH(haversine) {
  const Index n = extents[0];
  Doubles a(n), b(n), c(n), d(n), r(n);
  randomise(a, b, c, d);
  run.time([&] { haversine(r, a, b, c, d); }, r);
}

BENCH(gate) {
  const Index n = extents[0];
  Floats a(n), b(n), c(n), d(n), r(n);
  randomise(a, b, c, d);
  run.time([&] { gate(r, a, b, c, d); }, r);
}

BENCH(mask) {
  const Index n = extents[0];
  Floats a(n), b(n), c(n), d(n), r(n);
  randomise(a, b, c, d);
  run.time([&] { mask(r, a, b, c, d); }, r);
}

/// Onepass's fixed cost is stated as a number of Eigen's elements. Only the first few are checked.
void arithmetic_on(Index n, Run& run, Index checked) {
  Doubles a(n), b(n), c(n), d(n), r(n);
  randomise(a, b, c, d);
  run.time([&] { arithmetic(r, a, b, c, d); }, std::span(r.data(), checked));
}

BENCH(statement) { arithmetic_on(500, run, extents[0]); }
BENCH(kernel) { arithmetic_on(200, run, extents[0]); }

}  // namespace
}  // namespace bench
