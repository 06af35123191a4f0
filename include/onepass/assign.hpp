// Assignment as a function, for several results at once.
#pragma once

#include <array>
#include <string>
#include <tuple>
#include <utility>

#include "onepass/tensor.hpp"

namespace onepass {
namespace detail {

/// A plain number fills its destination, so it never gives a tensor new storage.
template <Writable D, Widens<element_t<D>> V>
core::Assignment assignment(D& destination, V&& value) {
  core::Array* resizable = nullptr;
  if constexpr (holder_of<D> == Holder::tensor && Operand<V>) resizable = &destination.resizable();
  return {&destination.untyped(), resizable, untyped<element_t<D>>(std::forward<V>(value))};
}

template <class... D, class... V>
auto assignments(const std::tuple<D...>& destinations, V&&... values) {
  static_assert(sizeof...(D) == sizeof...(V), "give one value for each destination");
  return std::apply(
      [&](auto&... destination) {
        return std::array{assignment(destination, std::forward<V>(values))...};
      },
      destinations);
}

}  // namespace detail

/// `destination = value`, also where both are named views.
template <Writable D, Widens<element_t<D>> V>
void assign(D&& destination, V&& value) {
  core::assign(std::array{detail::assignment(destination, std::forward<V>(value))});
}

/// `assign(std::tie(x, y), e, f)` makes all the assignments at once, as if it read every input
/// first. Results and deferred reductions over one shape share a pass, and their common terms.
template <class... D, Value... V>
void assign(const std::tuple<D...>& destinations, V&&... values) {
  core::assign(detail::assignments(destinations, std::forward<V>(values)...));
}

/// The passes and kernels that evaluating `x` would use, as text for people.
template <Operand X>
std::string explain(const X& x) {
  return core::explain(x.untyped());
}

/// The same for an `assign` with these arguments, which it does not make.
template <class... D, Value... V>
std::string explain(const std::tuple<D...>& destinations, V&&... values) {
  return core::explain(detail::assignments(destinations, std::forward<V>(values)...));
}

}  // namespace onepass
