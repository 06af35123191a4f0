// The product rows: each float type with each pair of transposes, in two groups of sizes.
#pragma once

#include "harness/harness.hpp"

// X(name, type, whether `a` is transposed, whether `b` is)
#define BENCH_PRODUCT_FORMS(X)    \
  X(f32_nn, float, false, false)  \
  X(f32_nt, float, false, true)   \
  X(f32_tn, float, true, false)   \
  X(f32_tt, float, true, true)    \
  X(f64_nn, double, false, false) \
  X(f64_nt, double, false, true)  \
  X(f64_tn, double, true, false)  \
  X(f64_tt, double, true, true)

/// Gives both groups a library's `product<T, TransposeA, TransposeB>(run, sizes)`.
#define BENCH_PRODUCT(name, ...)                                      \
  BENCH(matmul_##name) { product<__VA_ARGS__>(run, Sizes(extents)); } \
  BENCH(gemm_##name) { product<__VA_ARGS__>(run, Sizes(extents)); }

namespace bench {

/// A case's extents are m, n and k, after the size of the batch if there is one.
struct Sizes {
  Index batch;
  Index m;
  Index n;
  Index k;

  explicit Sizes(const Extents& extents)
      : batch(extents.size() == 4 ? extents[0] : 1),
        m(extents.end()[-3]),
        n(extents.end()[-2]),
        k(extents.end()[-1]) {}
};

}  // namespace bench
