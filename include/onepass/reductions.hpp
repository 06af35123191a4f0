// Reductions and scans. The expression inside a reduction is fused, and the result has the same
// bits at any thread count.
#pragma once

#include <utility>

#include "onepass/core/functions.hpp"
#include "onepass/operand.hpp"

namespace onepass {
namespace detail {

template <core::Gives Rule, class X>
using Reduced = type_of<core::result_type(Rule, dtype<X>)>;

}  // namespace detail

// `name(x)` reduces every axis, and `name(x, {0, 2}, {.keepdims = true})` the given ones. It is
// taken at once. `deferred::name` is an expression instead, so that `assign` and `Kernel` can
// compute it in the same pass as other results.
#define ONEPASS_FORMS(Result, name, rule)                                                        \
  template <Operand X>                                                                           \
  auto name(X&& x) {                                                                             \
    return Result<detail::Reduced<core::Gives::rule, X>>(                                        \
        Expr<detail::Reduced<core::Gives::rule, X>>(                                             \
            core::reduce(core::Reduction::name, std::forward<X>(x).untyped(), nullptr)));        \
  }                                                                                              \
  template <Operand X>                                                                           \
  auto name(X&& x, const Axes& axes, const ReduceOptions& options = {}) {                        \
    return Result<detail::Reduced<core::Gives::rule, X>>(                                        \
        Expr<detail::Reduced<core::Gives::rule, X>>(                                             \
            core::reduce(core::Reduction::name, std::forward<X>(x).untyped(), &axes, options))); \
  }
#define ONEPASS_ROW(name, rule)     \
  ONEPASS_FORMS(Tensor, name, rule) \
  namespace deferred {              \
  ONEPASS_FORMS(Expr, name, rule)   \
  }
ONEPASS_REDUCTIONS(ONEPASS_ROW)
#undef ONEPASS_ROW
#undef ONEPASS_FORMS

/// `exp(x)` scaled to sum to 1 over the axes, without overflow. An expression.
template <Operand X>
auto softmax(X&& x, const Axes& axes = {-1}) {
  return Expr<detail::Reduced<core::Gives::real, X>>(core::softmax(x.untyped(), axes));
}

/// Running totals along an axis, in the type that `sum` gives.
template <Operand X>
auto cumulative_sum(X&& x, Axis axis = -1, Direction direction = Direction::forward) {
  return Tensor<detail::Reduced<core::Gives::total, X>>(
      core::cumulative_sum(x.untyped(), axis, direction));
}

template <Operand X>
auto cumulative_prod(X&& x, Axis axis = -1, Direction direction = Direction::forward) {
  return Tensor<detail::Reduced<core::Gives::total, X>>(
      core::cumulative_prod(x.untyped(), axis, direction));
}

/// `y[k] = a[k] * y[k - 1] + b[k]` along an axis, from `y[0] = b[0]`. Backward, it starts at the
/// last element and reads `y[k + 1]`. `a` and `b` broadcast.
template <Value A, Value B>
  requires Operand<A> || Operand<B>
auto recurrence(A&& a, B&& b, Axis axis = -1, Direction direction = Direction::forward) {
  using E = type_of<detail::common_dtype<A, B>>;
  return Tensor<E>(core::recurrence(core::cast(detail::untyped<E>(a), dtype_of<E>),
                                    core::cast(detail::untyped<E>(b), dtype_of<E>), axis,
                                    direction));
}

/// Differences of neighbours along an axis, taken `order` times. An expression.
template <Operand X>
auto diff(X&& x, Axis axis = -1, core::Integer order = 1) {
  return Expr<element_t<X>>(core::diff(x.untyped(), axis, order.value));
}

}  // namespace onepass
