// Tensors of strings, enums and other copyable types. They hold elements and can be selected
// between; they take no part in expressions.
#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "onepass/tensor.hpp"

namespace onepass {

template <class E>
class Tensor {
 public:
  using value_type = E;

  /// The values are in row-major order.
  Tensor(const Shape& shape, std::vector<E> values) : shape_(shape), values_(std::move(values)) {
    core::check_count(shape, size());
  }

  static Tensor create(const E& value, const Shape& shape) {
    const std::int64_t count = core::checked_size("create", shape);
    return Tensor(shape, std::vector<E>(static_cast<std::size_t>(count), value));
  }
  static Tensor scalar(const E& value) { return create(value, {}); }

  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.size(); }
  std::int64_t size() const { return std::ssize(values_); }
  std::vector<E> to_vector() const { return values_; }

  /// One element, bounds-checked. Negative indices count from the end.
  template <std::integral... I>
  E& at(I... index) {
    return values_[position({Bound(index).value...})];
  }
  template <std::integral... I>
  const E& at(I... index) const {
    return values_[position({Bound(index).value...})];
  }
  const E* data() const { return values_.data(); }

 private:
  std::size_t position(const Dims& index) const {
    return static_cast<std::size_t>(core::flat_position(shape_, index));
  }

  Shape shape_;
  std::vector<E> values_;
};

namespace detail {

template <class E>
const Tensor<E>& objects(const Tensor<E>& tensor) {
  return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller holds it
}
inline Tensor<std::string> objects(const char* text) { return Tensor<std::string>::scalar(text); }
template <class E>
Tensor<E> objects(const E& value) {
  return Tensor<E>::scalar(value);
}

// The engine broadcasts and chooses among positions, and the objects follow.
template <class M, class A, class B>
auto select_objects(const M& mask, const A& if_true, const B& if_false) {
  const auto& first = objects(if_true);
  using Result = std::remove_cvref_t<decltype(first)>;
  const Result& second = objects(if_false);
  using Positions = Expr<std::enable_if_t<Operand<M>, std::int64_t>>;
  const auto chosen = eval(where(mask, Positions(core::positions(first.shape())),
                                 ~Positions(core::positions(second.shape()))));
  std::vector<typename Result::value_type> values;
  values.reserve(static_cast<std::size_t>(chosen.size()));
  for (const std::int64_t i : chosen.flat()) {
    values.push_back(i >= 0 ? first.data()[i] : second.data()[~i]);
  }
  return Result(chosen.shape(), std::move(values));
}

}  // namespace detail
}  // namespace onepass
