// Other ways to index the same elements. A tensor or a view gives a view, which writes through;
// an expression gives an expression, which stays fused.
#pragma once

#include <initializer_list>
#include <span>

#include "onepass/operand.hpp"

namespace onepass {
namespace detail {

// A view that was just taken is `const`. That tells it from a named one, which cannot be assigned
// to another named view.
template <class X>
using Viewed = std::conditional_t<
    holder_of<X> == Holder::expression, Expr<element_t<X>>,
    const View<std::conditional_t<Writable<X>, element_t<X>, const element_t<X>>>>;

template <class X>
Viewed<X> viewed(X&& x, const core::IndexMap& map) {
  if constexpr (holder_of<X> == Holder::expression) {
    return Viewed<X>(x.untyped().view(map));
  } else {
    return Viewed<X>(x.untyped(), map);
  }
}

}  // namespace detail

/// NumPy's basic indexing: `slice(x, {Slice(1, -1), 0, newaxis})`. Axes left out are taken whole.
template <Operand X>
detail::Viewed<X> slice(X&& x, std::span<const Index> indices) {
  return detail::viewed(x, core::slice_map(x.shape(), indices));
}

template <Operand X>
detail::Viewed<X> slice(X&& x, std::initializer_list<Index> indices) {
  return slice(x, std::span(indices.begin(), indices.size()));
}

/// Reverses the order of the axes.
template <Operand X>
detail::Viewed<X> transpose(X&& x) {
  return detail::viewed(x, core::transpose_map(x.shape()));
}

/// Axis `i` of the result is axis `axes[i]` of `x`.
template <Operand X>
detail::Viewed<X> permute_dims(X&& x, const Axes& axes) {
  return detail::viewed(x, core::permute_map(x.shape(), axes));
}

template <Operand X>
detail::Viewed<X> moveaxis(X&& x, Axis source, Axis destination) {
  return detail::viewed(x, core::moveaxis_map(x.shape(), source, destination));
}

template <Operand X>
detail::Viewed<X> flip(X&& x) {
  return detail::viewed(x, core::flip_map(x.shape(), nullptr));
}

template <Operand X>
detail::Viewed<X> flip(X&& x, const Axes& axes) {
  return detail::viewed(x, core::flip_map(x.shape(), &axes));
}

/// Adds axes of extent 1, at these positions of the result.
template <Operand X>
detail::Viewed<X> expand_dims(X&& x, const Axes& axes) {
  return detail::viewed(x, core::expand_map(x.shape(), axes));
}

/// Drops all axes of extent 1, or the given ones.
template <Operand X>
detail::Viewed<X> squeeze(X&& x) {
  return detail::viewed(x, core::squeeze_map(x.shape(), nullptr));
}

template <Operand X>
detail::Viewed<X> squeeze(X&& x, const Axes& axes) {
  return detail::viewed(x, core::squeeze_map(x.shape(), &axes));
}

/// Repeats elements without copying them. Assigning to a view with repeats is an error.
template <Operand X>
detail::Viewed<X> broadcast_to(X&& x, const Shape& shape) {
  return detail::viewed(x, core::broadcast_map(x.shape(), shape));
}

/// The same elements in row-major order; one extent may be -1. It never copies, so a view whose
/// strides do not allow it is an error: reshape its `duplicate()`.
template <Operand X>
detail::Viewed<X> reshape(X&& x, const Shape& shape) {
  return detail::Viewed<X>(x.untyped().reshape(shape));
}

}  // namespace onepass
