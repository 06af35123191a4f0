#include "common.hpp"
#include "formulas.hpp"
#include "harness/harness.hpp"

namespace bench {
namespace {

BENCH(multiply) {
  const auto shape = shape_of<1>(extents);
  Floats a(shape), b(shape), r(shape);
  randomise(a, b);
  run.time([&] { multiply(r, a, b); }, r);
}

BENCH(arithmetic) {
  const auto shape = shape_of<1>(extents);
  Doubles a(shape), b(shape), c(shape), d(shape), r(shape);
  randomise(a, b, c, d);
  run.time([&] { arithmetic(r, a, b, c, d); }, r);
}

BENCH(horner) {
  const auto shape = shape_of<1>(extents);
  Floats a(shape), r(shape);
  randomise(a);
  run.time([&] { horner(r, a); }, r);
}

BENCH(log_density) {
  const auto shape = shape_of<1>(extents);
  Doubles a(shape), b(shape), c(shape);
  double r = 0;
  randomise(a, b, c);
  run.time([&] { r = log_density(a, b, c); }, r);
}

BENCH(saturation) {
  const auto shape = shape_of<1>(extents);
  Doubles a(shape), b(shape), c(shape), d(shape), r(shape);
  randomise(a, b, c, d);
  run.time([&] { saturation(r, a, b, c, d); }, r);
}

BENCH(haversine) {
  const auto shape = shape_of<1>(extents);
  Doubles a(shape), b(shape), c(shape), d(shape), r(shape);
  randomise(a, b, c, d);
  run.time([&] { haversine(r, a, b, c, d); }, r);
}

BENCH(gate) {
  const auto shape = shape_of<1>(extents);
  Floats a(shape), b(shape), c(shape), d(shape), r(shape);
  randomise(a, b, c, d);
  run.time([&] { gate(r, a, b, c, d); }, r);
}

BENCH(mask) {
  const auto shape = shape_of<1>(extents);
  Floats a(shape), b(shape), c(shape), d(shape), r(shape);
  randomise(a, b, c, d);
  run.time([&] { mask(r, a, b, c, d); }, r);
}

}  // namespace
}  // namespace bench
