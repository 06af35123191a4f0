// Exact arithmetic on pixels. These rows of the operation table belong with it:
//   saturating_add(a, b), saturating_subtract(a, b)  integers, clamped to their type
//   absolute_difference(a, b)                        |a - b|, clamped likewise
//   blend(front, back, alpha)                        `uint8` or `uint16` throughout, rounded once;
//                                                    the greatest alpha gives `front`
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "onepass/kernel.hpp"
#include "onepass/pixel_policy.hpp"

namespace onepass {
namespace core {

/// The usual `type` is `promote` of the operands'. A plain scalar comes as a value of `type`.
ONEPASS_API Expression pixel_multiply(Expression a, Expression b, DType type,
                                      const PixelPolicy& policy = {});
ONEPASS_API Expression saturate_cast(Expression x, DType type,
                                     Rounding rounding = Rounding::nearest_even);

}  // namespace core

namespace detail {

/// An operand's type is checked at run time, so that `validate` can report on it.
template <class X, class E>
concept Factor = Operand<X> || Widens<X, E>;

template <class E, class A, class B>
using pixel_t = std::conditional_t<std::is_void_v<E>, type_of<common_dtype<A, B>>, E>;

}  // namespace detail

/// `a * b * scale / 2^fraction_bits`, exactly rounded and then fitted to `E`, which is by default
/// the operands' common type. `E` is `uint8`, `int8`, `uint16`, `int16` or `int32`, with operands
/// that it holds, or `float16` or `float` throughout. Floats give `(a * b) * scale` in `float`.
template <class E = void, Value A, Value B, class Out = detail::pixel_t<E, A, B>>
  requires(Operand<A> || Operand<B>) && detail::Factor<A, Out> && detail::Factor<B, Out>
Expr<Out> pixel_multiply(A&& a, B&& b, const PixelPolicy& policy = {}) {
  return Expr<Out>(core::pixel_multiply(detail::untyped<Out>(std::forward<A>(a)),
                                        detail::untyped<Out>(std::forward<B>(b)), dtype_of<Out>,
                                        policy));
}

/// Rounds each element to an integer, and clamps that to `E`. NaN gives 0.
template <std::integral E, Operand X>
  requires(core::is_integer(dtype_of<E>))
Expr<E> saturate_cast(X&& x, Rounding rounding = Rounding::nearest_even) {
  return Expr<E>(core::saturate_cast(std::forward<X>(x).untyped(), dtype_of<E>, rounding));
}

/// `out = pixel_multiply(a, b, policy)`, with the protocol of Arm Compute Library's kernels.
/// `Kernel` documents what is forwarded to it.
class ONEPASS_API PixelMultiplyKernel {
 public:
  /// Whether `configure` would succeed, and if not, its message.
  template <Operand A, Operand B, Operand Out>
    requires(detail::holder_of<Out> != detail::Holder::expression)
  static Status validate(const A& a, const B& b, const Out& out, const PixelPolicy& policy = {}) {
    return Kernel::validate(
        [&] { PixelMultiplyKernel().configure(a.untyped(), b.untyped(), out.untyped(), policy); });
  }

  /// `out` has the shape that the inputs broadcast to. Placeholders must be rebound before the
  /// first run. After an error the kernel is as it was.
  template <Operand A, Operand B, Writable Out>
  void configure(const A& a, const B& b, Out&& out, const PixelPolicy& policy = {}) {
    configure(a.untyped(), b.untyped(), out.untyped(), policy);
  }
  void configure(const core::Expression& a, const core::Expression& b, const core::Array& out,
                 const PixelPolicy& policy = {});

  void rebind(std::initializer_list<Kernel::Binding> bindings) { kernel_.rebind(bindings); }

  void run() const { kernel_.run(); }
  void run(const Window& part) const { kernel_.run(part); }
  Window window() const { return kernel_.window(); }
  bool is_parallelisable() const { return kernel_.is_parallelisable(); }

  static constexpr const char* name() { return "PixelMultiplyKernel"; }
  /// The padding that it needs around its tensors.
  static constexpr std::int64_t border_size() { return 0; }

 private:
  Kernel kernel_;
};

}  // namespace onepass
