// Selecting, scattering and joining. An index out of range is an error that shows it; negative
// indices count from the end.
#pragma once

#include <initializer_list>
#include <vector>

#include "onepass/tensor.hpp"

namespace onepass {

template <class X>
concept Indices = Operand<X> && core::is_integer(detail::dtype<X>);

template <class X>
concept Mask = Operand<X> && detail::dtype<X> == DType::boolean;

/// Looks up `indices` along an axis of `x`, whose place their shape takes. It is an expression, so
/// it fuses; the indices are checked when it is assigned.
template <Operand X, Indices I>
Expr<element_t<X>> take(const X& x, const I& indices, Axis axis) {
  return Expr<element_t<X>>(core::take(x.untyped(), indices.untyped(), &axis));
}

/// Looks up row-major positions.
template <Operand X, Indices I>
Expr<element_t<X>> take(const X& x, const I& indices) {
  return Expr<element_t<X>>(core::take(x.untyped(), indices.untyped(), nullptr));
}

/// Adds each value to the element that `take(destination, indices, axis)` reads, in the order of
/// the indices, which may repeat. The values broadcast to the shape of that `take`.
template <Writable D, Indices I, Widens<element_t<D>> V>
void scatter_add(D&& destination, const I& indices, const V& values, Axis axis = 0) {
  core::scatter_add(destination.untyped(), indices.untyped(), detail::untyped<element_t<D>>(values),
                    axis);
}

/// NumPy's `x[mask]`: the mask has the shape of the leading axes, which become one.
template <Operand X, Mask M>
Tensor<element_t<X>> masked_select(const X& x, const M& mask) {
  return Tensor<element_t<X>>(core::masked_select(x.untyped(), mask.untyped()));
}

/// NumPy's `destination[mask] = values`: they broadcast to the shape of the selection.
template <Writable D, Mask M, Widens<element_t<D>> V>
void masked_assign(D&& destination, const M& mask, const V& values) {
  core::masked_assign(destination.untyped(), mask.untyped(), detail::untyped<element_t<D>>(values));
}

/// The indices of the elements that are not zero, in row-major order: one tensor for each axis.
template <Operand X>
auto nonzero(const X& x) {
  using Positions = Tensor<std::enable_if_t<Operand<X>, std::int64_t>>;
  const core::Array flat = core::flat_nonzero(x.untyped());
  std::vector<Positions> result;
  result.reserve(static_cast<std::size_t>(x.rank()));
  for (int axis = 0; axis < x.rank(); ++axis) {
    result.emplace_back(core::unravel(flat, x.shape(), axis));
  }
  return result;
}

namespace detail {

template <class Range>
std::vector<core::Expression> untyped_parts(const Range& parts) {
  std::vector<core::Expression> result;
  result.reserve(parts.size());
  for (const auto& part : parts) result.emplace_back(part.untyped());
  return result;
}

template <class Range>
concept Parts = Operand<typename Range::value_type>;

}  // namespace detail

// `concat` joins along an existing axis and `stack` along a new one. The parts are in a container
// or in braces. `concat({a, b})` copies tensors into the braces first; with the type named,
// `concat<double>({a, b.T(), 2 * c})` takes any mixture and copies nothing.
#define ONEPASS_JOIN(name)                                                                    \
  template <detail::Parts Range>                                                              \
  auto name(const Range& parts, Axis axis = 0) {                                              \
    using E = element_t<typename Range::value_type>;                                          \
    return Tensor<E>(core::name(detail::untyped_parts(parts), axis, dtype_of<E>));            \
  }                                                                                           \
  template <Operand X>                                                                        \
  auto name(std::initializer_list<X> parts, Axis axis = 0) {                                  \
    return name<std::initializer_list<X>>(parts, axis);                                       \
  }                                                                                           \
  template <Element E>                                                                        \
  Tensor<E> name(std::type_identity_t<std::initializer_list<Expr<E>>> parts, Axis axis = 0) { \
    return name<std::initializer_list<Expr<E>>>(parts, axis);                                 \
  }
ONEPASS_JOIN(concat)
ONEPASS_JOIN(stack)
#undef ONEPASS_JOIN

/// Adds elements around `x`: `pad(x, {{1, 1}, {0, 2}})`. A single width serves every axis.
template <Operand X>
Tensor<element_t<X>> pad(const X& x, std::initializer_list<PadWidth> widths,
                         PadMode mode = PadMode::constant) {
  return Tensor<element_t<X>>(core::pad(x.untyped(), widths, mode, false));
}

template <Operand X, Number V>
  requires Widens<V, element_t<X>>
Tensor<element_t<X>> pad(const X& x, std::initializer_list<PadWidth> widths, V value) {
  return Tensor<element_t<X>>(core::pad(x.untyped(), widths, PadMode::constant, value));
}

}  // namespace onepass
