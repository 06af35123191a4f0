// Element-wise functions and operators. Each builds an `Expr`, and computes nothing yet.
#pragma once

#include <utility>

#include "onepass/operand.hpp"

namespace onepass {

#define ONEPASS_FUNCTION(function, op)                           \
  template <class... X>                                          \
    requires detail::Accepts<core::Op::op, X...>                 \
  auto function(X&&... x) {                                      \
    return detail::operate<core::Op::op>(std::forward<X>(x)...); \
  }
#define ONEPASS_ROW(name, ...) ONEPASS_FUNCTION(name, name)
ONEPASS_OPERATIONS(ONEPASS_ROW)
#undef ONEPASS_ROW
#undef ONEPASS_FUNCTION

#define ONEPASS_UNARY(symbol, op)                             \
  template <class X>                                          \
    requires detail::Accepts<core::Op::op, X>                 \
  auto operator symbol(X&& x) {                               \
    return detail::operate<core::Op::op>(std::forward<X>(x)); \
  }
ONEPASS_UNARY(+, positive)
ONEPASS_UNARY(-, negative)
ONEPASS_UNARY(!, logical_not)
ONEPASS_UNARY(~, bitwise_invert)
#undef ONEPASS_UNARY

namespace detail {

/// `/` truncates on integers, as C++ does; `divide` always gives floats.
template <class X, class Y>
inline constexpr core::Op division =
    core::is_float(common_dtype<X, Y>) ? core::Op::divide : core::Op::truncate_divide;

}  // namespace detail

#define ONEPASS_BINARY(symbol, ...)                                              \
  template <Value X, Value Y>                                                    \
    requires detail::Accepts<__VA_ARGS__, X, Y>                                  \
  auto operator symbol(X&& x, Y&& y) {                                           \
    return detail::operate<__VA_ARGS__>(std::forward<X>(x), std::forward<Y>(y)); \
  }

// An update in place never changes the receiver's shape or type.
#define ONEPASS_ARITHMETIC(symbol, compound, ...)                                            \
  ONEPASS_BINARY(symbol, __VA_ARGS__)                                                        \
  template <Writable X, Value Y>                                                             \
    requires detail::Accepts<__VA_ARGS__, X, Y> &&                                           \
             (detail::signature<__VA_ARGS__, X, Y>.result == detail::dtype<X>)               \
  X&& operator compound(X && x, Y && y) {                                                    \
    core::write(x.untyped(), detail::operate<__VA_ARGS__>(x, std::forward<Y>(y)).untyped()); \
    return std::forward<X>(x);                                                               \
  }                                                                                          \
  template <class E, Widens<E> Y>                                                            \
  Expr<E>& operator compound(Expr<E>& x, Y && y) {                                           \
    return x = x symbol std::forward<Y>(y);                                                  \
  }

ONEPASS_ARITHMETIC(+, +=, core::Op::add)
ONEPASS_ARITHMETIC(-, -=, core::Op::subtract)
ONEPASS_ARITHMETIC(*, *=, core::Op::multiply)
ONEPASS_ARITHMETIC(/, /=, detail::division<X, Y>)
ONEPASS_ARITHMETIC(%, %=, core::Op::fmod)
ONEPASS_ARITHMETIC(&, &=, core::Op::bitwise_and)
ONEPASS_ARITHMETIC(|, |=, core::Op::bitwise_or)
ONEPASS_ARITHMETIC(^, ^=, core::Op::bitwise_xor)
ONEPASS_ARITHMETIC(<<, <<=, core::Op::bitwise_left_shift)
ONEPASS_ARITHMETIC(>>, >>=, core::Op::bitwise_right_shift)
ONEPASS_BINARY(==, core::Op::equal)
ONEPASS_BINARY(!=, core::Op::not_equal)
ONEPASS_BINARY(<, core::Op::less)
ONEPASS_BINARY(<=, core::Op::less_equal)
ONEPASS_BINARY(>, core::Op::greater)
ONEPASS_BINARY(>=, core::Op::greater_equal)
ONEPASS_BINARY(&&, core::Op::logical_and)
ONEPASS_BINARY(||, core::Op::logical_or)
#undef ONEPASS_ARITHMETIC
#undef ONEPASS_BINARY

/// Converts each element. Float to integer truncates and saturates, with NaN giving 0; integers
/// wrap; everything else rounds once, to nearest even.
template <Element E, Operand X>
Expr<E> cast(X&& x) {
  return Expr<E>(core::cast(std::forward<X>(x).untyped(), dtype_of<E>));
}

/// Tells `apply` that its function may be called from several threads at once.
inline constexpr struct ThreadSafe {
} thread_safe;

namespace detail {

template <class In, class Function>
class Applied final : public core::Callable {
 public:
  using Out = std::remove_cvref_t<std::invoke_result_t<Function&, In>>;

  explicit Applied(Function function) : function_(std::move(function)) {}

  void run(std::byte* out, const std::byte* in, std::int64_t count) override {
    for (std::int64_t i = 0; i < count; ++i, in += sizeof(In), out += sizeof(Out)) {
      In input;
      __builtin_memcpy(&input, in, sizeof(In));
      const Out output = function_(input);
      __builtin_memcpy(out, &output, sizeof(Out));
    }
  }

 private:
  Function function_;
};

template <class X, class F>
auto applied(X&& x, F&& function, bool concurrent) {
  using Wrapper = Applied<element_t<X>, std::decay_t<F>>;
  using Out = typename Wrapper::Out;
  core::Expression input = std::forward<X>(x).untyped();
  return Expr<Out>(core::call(std::move(input), new Wrapper(std::forward<F>(function)),
                              dtype_of<Out>, concurrent));
}

}  // namespace detail

/// Calls a copy of `function` on each element, in no set order, on the evaluating thread. It fuses
/// with its neighbours.
template <Operand X, class F>
auto apply(X&& x, F&& function) {
  return detail::applied(std::forward<X>(x), std::forward<F>(function), false);
}

template <Operand X, class F>
auto apply(X&& x, F&& function, ThreadSafe /*promise*/) {
  return detail::applied(std::forward<X>(x), std::forward<F>(function), true);
}

}  // namespace onepass
