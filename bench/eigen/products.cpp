#include "rows/products.hpp"

#include "eigen/common.hpp"
#include "rows/buffer.hpp"

namespace bench {
namespace {

/// Sizes are known only at run time, as they are to the other libraries.
template <class T, bool Transposed>
using Mapped = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic,
                                        Transposed ? Eigen::ColMajor : Eigen::RowMajor>>;

template <class T, bool TransposeA, bool TransposeB>
void product(Run& run, const Sizes& sizes) {
#ifdef EIGEN_USE_THREADS
  Eigen::setGemmThreadPool(&pool);
#endif
  const Index batch = sizes.batch, m = sizes.m, n = sizes.n, k = sizes.k;
  Buffer<T> a(batch * m * k), b(batch * k * n), c(batch * m * n);
  randomise(a, b);
  const auto statement = [=] {
    for (Index i = 0; i < batch; ++i) {
      Mapped<T, false>(&c[i * m * n], m, n).noalias() =
          Mapped<T, TransposeA>(&a[i * m * k], m, k) * Mapped<T, TransposeB>(&b[i * k * n], k, n);
    }
  };
  run.time(statement, c);
}

BENCH_PRODUCT_FORMS(BENCH_PRODUCT)

}  // namespace
}  // namespace bench
