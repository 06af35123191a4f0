// Matrix products: updates in place, a layer of a network, and a batch of rotations.
#include <iostream>
#include <onepass/onepass.hpp>

using namespace onepass;

int main() {
  const Tensor<double> x({2, 3}, {1, 2, 3, 4, 5, 6});
  Tensor<double> gram = zeros<double>({3, 3});
  gram += 0.5 * matmul(x.T(), x);  // one step, no temporary
  std::cout << gram << '\n';

  const Tensor<double> weights = full<double>({3, 4}, 0.125);
  const Tensor<double> bias({4}, {0, -0.75, 1, 2});
  const auto layer = tanh(matmul(x, weights) + bias);  // the product is stored in the result
  std::cout << explain(layer);

  const Tensor<double> turns({2, 2, 2}, {0, -1, 1, 0, -1, 0, 0, -1});
  const Tensor<double> point({2}, {3, 4});
  const Tensor<double> turned = matmul(turns, point);  // each matrix times the vector
  const Tensor<double> lengths = sqrt(vecdot(turned, turned));
  std::cout << turned << '\n' << outer(point, point) << '\n';

  return gram(0, 0) == 8.5 && layer.at(0, 1) == 0 && all(lengths == 5).item() ? 0 : 1;
}
