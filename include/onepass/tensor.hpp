#pragma once

#include <concepts>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "onepass/core/functions.hpp"
#include "onepass/expr.hpp"
#include "onepass/view.hpp"

namespace onepass {

/// Owns row-major elements; a copy is a copy. An assignment reuses the storage when the shapes are
/// equal, so its views stay attached, and otherwise replaces it.
template <Element E>
class Tensor<E> : public detail::Stored<Tensor<E>, E, const E> {
  using Base = detail::Stored<Tensor<E>, E, const E>;

 public:
  /// Shape (0).
  Tensor() noexcept : Base(core::Array(dtype_of<E>)) {}
  /// Zeros.
  explicit Tensor(const Shape& shape) : Base(core::full(dtype_of<E>, shape, false)) {}
  /// The values are in row-major order.
  Tensor(const Shape& shape, std::initializer_list<E> values)
      : Base(core::from_values(dtype_of<E>, shape, values.begin(), std::ssize(values))) {}
  Tensor(const Shape& shape, const std::vector<E>& values) : Base(from_vector(shape, values)) {}
  /// `array` must have the type `E`, and own its storage.
  explicit Tensor(core::Array&& array) noexcept : Base(std::move(array)) {}

  template <Operand X>
    requires Widens<X, E> && (!std::same_as<std::remove_cvref_t<X>, Tensor>)
  Tensor(X&& x) : Base(core::evaluate(core::cast(std::forward<X>(x).untyped(), dtype_of<E>))) {}

  Tensor(const Tensor& other)
      : Base(other.is_placeholder() ? core::Array::placeholder(dtype_of<E>, other.shape())
                                    : core::evaluate(other.untyped())) {}
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  Tensor& operator=(const Tensor& other) & {
    if (other.is_placeholder()) {
      *this = Tensor(other);
    } else if (this != &other) {
      core::assign(this->array_, other.untyped());
    }
    return *this;
  }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it copies to keep views attached
  Tensor& operator=(Tensor&& other) & {
    core::assign_by_move(this->array_, other.array_);
    return *this;
  }

  /// A plain number fills the tensor.
  template <Widens<E> X>
    requires(!std::same_as<std::remove_cvref_t<X>, Tensor>)
  Tensor& operator=(X&& x) & {
    if constexpr (Operand<X>) {
      core::assign(this->array_, x.untyped());
    } else {
      core::write(this->array_, detail::untyped<E>(x));
    }
    return *this;
  }

  static Tensor create(E value, const Shape& shape) {
    return Tensor(core::full(dtype_of<E>, shape, value));
  }
  static Tensor create(std::initializer_list<E> values, const Shape& shape) {
    return Tensor(shape, values);
  }
  static Tensor create(const std::vector<E>& values, const Shape& shape) {
    return Tensor(shape, values);
  }
  static Tensor create(std::initializer_list<E> values) { return Tensor({values.size()}, values); }
  static Tensor create(const std::vector<E>& values) { return Tensor({values.size()}, values); }
  static Tensor zeros(const Shape& shape) { return Tensor(shape); }
  static Tensor ones(const Shape& shape) { return create(E(1), shape); }
  static Tensor scalar(E value) { return Tensor(scalar_shape, {value}); }
  /// A shape and a type without data, to validate an expression or to make a `Kernel`.
  static Tensor placeholder(const Shape& shape) {
    return Tensor(core::Array::placeholder(dtype_of<E>, shape));
  }

  static View<const E> zero() { return constant<0>(); }
  static View<const E> one() { return constant<1>(); }
  static View<const E> two() { return constant<2>(); }
  static constexpr Shape scalar_shape{};
  static constexpr Strides scalar_strides{};

  /// For assignments that may replace the storage.
  core::Array& resizable() { return this->array_; }

 private:
  template <int Value>
  static View<const E> constant() {
    static constexpr E value = static_cast<E>(Value);
    return wrap(&value, scalar_shape);
  }

  static core::Array from_vector(const Shape& shape, const std::vector<E>& values) {
    if constexpr (std::is_same_v<E, bool>) {
      const std::vector<std::uint8_t> bytes(values.begin(), values.end());
      return core::from_values(dtype_of<E>, shape, bytes.data(), std::ssize(bytes));
    } else {
      return core::from_values(dtype_of<E>, shape, values.data(), std::ssize(values));
    }
  }
};

/// The value of an expression, now.
template <Operand X>
Tensor<element_t<X>> eval(const X& x) {
  return x.duplicate();
}

}  // namespace onepass
