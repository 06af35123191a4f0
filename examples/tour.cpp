// The C++ interface in a page.
#include <cstdint>
#include <iostream>
#include <onepass/onepass.hpp>
#include <tuple>
#include <vector>

using namespace onepass;

int main() {
  // A tensor is made from a shape, then row-major values.
  Tensor<double> a({2, 3}, {1, 2, 3, 4, 5, 6});
  a(1, 2) = 7;

  // Each statement is one pass over memory, with no temporaries.
  Tensor<double> r = where(a > 2.0 && a < 5.0, 2.0 * exp(a), 0.0);
  r += square(a) + pow(a, 3);
  std::cout << r << '\n';

  // A reduction never stores the expression inside it.
  const double total = sum(r * a).item();
  const Tensor<double> column_means = mean(r, {0});
  std::cout << total << ' ' << column_means << '\n';

  // Shapes broadcast and types promote as in NumPy. Narrowing needs a cast.
  const Tensor<std::uint8_t> bytes = cast<std::uint8_t>(clip(r - column_means, 0.0, 255.0));
  std::cout << bytes << '\n';

  // Views write through, to Onepass's memory or to yours. Slices follow Python's rules.
  std::vector<double> memory(12, 1.0);
  const View<double> field = wrap(memory.data(), {4, 3});
  field(Slice(1, -1), Slice()) = a;
  std::cout << field.T() << '\n';

  // Several results can share a pass. Here exp is computed once.
  Tensor<double> x, y;
  assign(std::tie(x, y), exp(a) * 2.0, exp(a) + r);
  std::cout << explain(std::tie(x, y), exp(a) * 2.0, exp(a) + r) << '\n';

  // Files are NumPy's.
  save("r.npy", r);
  std::cout << all(load<double>("r.npy") == r) << '\n';

  // An error shows what was wrong, and leaves the destination as it was.
  try {
    r += field;
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
  }
}
