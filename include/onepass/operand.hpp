// What tensors, views and expressions have in common, and how they reach the untyped core.
#pragma once

#include <type_traits>
#include <utility>

#include "onepass/core/evaluate.hpp"
#include "onepass/core/expression.hpp"

namespace onepass {

template <class E>
class Tensor;
template <class E>
class View;
template <class E>
class Expr;

namespace detail {

enum class Holder : std::uint8_t { other, tensor, view, expression };

template <class X>
struct Traits {
  using element = X;
  static constexpr Holder holder = Holder::other;
  static constexpr bool writable = false;
};

template <class E, Holder Kind, bool Writable>
struct OperandTraits {
  using element = std::remove_const_t<E>;
  static constexpr Holder holder = Kind;
  static constexpr bool writable = Writable;
};

template <Element E>
struct Traits<Tensor<E>> : OperandTraits<E, Holder::tensor, true> {};
template <class E>
struct Traits<View<E>> : OperandTraits<E, Holder::view, !std::is_const_v<E>> {};
template <class E>
struct Traits<Expr<E>> : OperandTraits<E, Holder::expression, false> {};

template <class X>
inline constexpr Holder holder_of = Traits<std::remove_cvref_t<X>>::holder;

}  // namespace detail

/// A tensor, a view or an expression.
template <class X>
concept Operand = static_cast<bool>(detail::holder_of<X>);

/// An operand or a plain number.
template <class X>
concept Value = Operand<X> || Number<std::remove_cvref_t<X>>;

/// A tensor that is not `const`, or a view of elements that are not.
template <class X>
concept Writable =
    detail::Traits<std::remove_cvref_t<X>>::writable &&
    (detail::holder_of<X> == detail::Holder::view || !std::is_const_v<std::remove_reference_t<X>>);

template <class X>
using element_t = typename detail::Traits<std::remove_cvref_t<X>>::element;

namespace detail {

template <class X>
inline constexpr DType dtype = dtype_of<element_t<X>>;

template <class X>
inline constexpr core::OperandType operand_type{dtype<X>, !Operand<X>};

}  // namespace detail

/// A value that becomes an `E` without narrowing, so without `cast`.
template <class X, class E>
concept Widens =
    Value<X> && (Operand<X> ? promote(detail::dtype<X>, dtype_of<E>) == dtype_of<E>
                            : core::kind_of(detail::dtype<X>) <= core::kind_of(dtype_of<E>));

namespace detail {

template <Value X>
core::Argument argument(X&& x) {
  if constexpr (Operand<X>) {
    return std::forward<X>(x).untyped();
  } else {
    return core::Scalar(x);
  }
}

/// The value as something that binds to a `core::Expression`. A plain number becomes an `E`.
template <class E, Value X>
decltype(auto) untyped(X&& x) {
  if constexpr (Operand<X>) {
    return std::forward<X>(x).untyped();
  } else {
    return core::Expression(core::Scalar(x), dtype_of<E>);
  }
}

template <core::Op Op, class... X>
inline constexpr core::Signature signature = core::signature(Op, {operand_type<X>...});

template <core::Op Op, class... X>
concept Accepts = (sizeof...(X) == core::info(Op).arity) && (Value<X> && ...) &&
                  (Operand<X> || ...) && signature<Op, std::remove_cvref_t<X>...>.valid;

template <class X>
inline constexpr auto argument_kind = [] {
  using Kind = core::Argument::Kind;
  if (holder_of<X> != Holder::expression) return Operand<X> ? Kind::array : Kind::scalar;
  return std::is_same_v<X, std::remove_cvref_t<X>> ? Kind::temporary : Kind::named;
}();

template <core::Op Op, class... X>
auto operate(X&&... x) {
  constexpr core::Signature types = signature<Op, std::remove_cvref_t<X>...>;
  using Result = Expr<type_of<types.result>>;
  if constexpr (sizeof...(X) == 2 && ((argument_kind<X> != core::Argument::Kind::named) && ...)) {
    return Result(core::Expression(
        core::build_from<argument_kind<X>...>(types, argument(std::forward<X>(x))...)));
  } else {
    return Result(core::Expression(core::build(types, argument(std::forward<X>(x))...)));
  }
}

template <class... X>
inline constexpr DType common_dtype = [] {
  constexpr core::OperandType types[] = {operand_type<X>...};
  return core::common_type(types, types + sizeof...(X));
}();

}  // namespace detail
}  // namespace onepass
