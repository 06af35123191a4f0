// Checks that an expression runs, and that an error crosses the library's boundary.
#include <onepass/onepass.hpp>

int main() {
  const onepass::Tensor<double> a({3}, {1, 4, 9});
  if (sum(2 * sqrt(a) + exp(0 * a)).item() != 15) return 1;
  try {
    eval(a + onepass::zeros({2}));
  } catch (const onepass::Error&) {
    return 0;
  }
  return 1;
}
