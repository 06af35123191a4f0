// Checks a pixel operation's types and policy, and builds its expression.
#include "onepass/pixels.hpp"

#include <array>

#include "core/axes.hpp"
#include "core/fail.hpp"
#include "expr/scalars.hpp"
#include "ops/pixels.hpp"

namespace onepass {
namespace core {
namespace {

using Kind = Error::Kind;
constexpr const char* multiply_name = info(Op::pixel_multiply).name;

void check_rounding(const char* operation, Rounding rounding) {
  if (rounding <= Rounding::nearest_even) return;
  fail(Kind::value, operation, "the rounding is ", static_cast<int>(rounding),
       ", but must be toward_zero, down, nearest_up or nearest_even");
}

void check_types(DType a, DType b, DType out) {
  const auto suits = [out](DType input) {
    if (out == DType::float16 || out == DType::float32) return input == out;
    const bool is_pixel = is_integer(out) && (size_of(out) < 4 || out == DType::int32);
    return is_pixel && is_integer(input) && promote(input, out) == out;
  };
  if (suits(a) && suits(b)) return;
  fail(Kind::type, multiply_name, a, " by ", b, " cannot give ", out,
       "; the result must be uint8, int8, uint16, int16 or int32, from integer types that it "
       "holds, or else all three must be float16 or float32");
}

void check_fraction_bits(int bits, DType a, DType b, DType out) {
  if (bits == 0) return;
  if (a != out || b != out || is_float(out) || out == DType::uint8) {
    fail(Kind::type, multiply_name, "fraction_bits needs int8, int16, uint16 or int32 throughout, ",
         "not ", a, " by ", b, " to ", out);
  }
  if (bits < 0 || bits >= 8 * size_of(out)) {
    fail(Kind::value, multiply_name, "fraction_bits is ", bits, ", but must be from 0 to ",
         8 * size_of(out) - 1, " for ", out);
  }
}

scalar::PixelRule checked_rule(const PixelPolicy& policy) {
  check_rounding(multiply_name, policy.rounding);
  if (policy.overflow > Overflow::wrap) {
    fail(Kind::value, multiply_name, "the overflow is ", static_cast<int>(policy.overflow),
         ", but must be saturate or wrap");
  }
  const auto rule = [&](int shift, bool by_255) {
    return scalar::PixelRule{static_cast<std::uint8_t>(shift + policy.fraction_bits), by_255,
                             policy.rounding, policy.overflow};
  };
  // Bits are compared, so that the caller's floating-point mode and flags play no part.
  const auto bits = bit_cast<std::uint64_t>(policy.scale);
  constexpr auto as_double = bit_cast<std::uint64_t>(1.0 / 255);
  constexpr auto as_float = bit_cast<std::uint64_t>(double{1.0F / 255});
  if (bits == as_double || bits == as_float) return rule(0, true);
  const auto halvings = static_cast<int>(1023 - static_cast<std::int64_t>(bits >> 52));
  if (bits << 12 == 0 && halvings >= 0 && halvings <= 15) return rule(halvings, false);
  fail(Kind::value, multiply_name, "the scale is ", to_string(policy.scale),
       ", but must be 1/255, or 1/2^n for n from 0 to 15");
}

Expression rounded(Expression x, Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero: return x;  // the cast that follows truncates
    case Rounding::down: return operate(Op::floor, std::move(x));
    case Rounding::nearest_even: return operate(Op::round, std::move(x));
    case Rounding::nearest_up: break;
  }
  // Adding a half first would round too, and take 0.49999997 to 1.
  const Expression below = operate(Op::floor, x);
  return operate(Op::add, below, operate(Op::greater_equal, operate(Op::subtract, x, below), 0.5));
}

}  // namespace

Expression pixel_multiply(Expression a, Expression b, DType type, const PixelPolicy& policy) {
  check_types(a.dtype(), b.dtype(), type);
  check_fraction_bits(policy.fraction_bits, a.dtype(), b.dtype(), type);
  const scalar::PixelRule rule = checked_rule(policy);
  if (is_integer(type)) {
    return Expression(build({Op::pixel_multiply, type, type, true}, std::move(a), std::move(b),
                            bit_cast<std::uint32_t>(rule)));
  }
  broadcast_shapes(multiply_name, a.shape(), b.shape());  // for the name in its error
  Expression product = operate(Op::multiply, cast(std::move(a), DType::float32), std::move(b));
  return cast(operate(Op::multiply, std::move(product), policy.scale), type);
}

Expression saturate_cast(Expression x, DType type, Rounding rounding) {
  check_rounding("saturate_cast", rounding);
  if (!is_integer(type)) {
    fail(Kind::type, "saturate_cast", "the result must be of an integer type, not ", type);
  }
  const DType from = x.dtype();
  if (is_float(from)) return cast(rounded(std::move(x), rounding), type);

  const auto highest = [](DType of) {
    return ~std::uint64_t{0} >> (64 - 8 * size_of(of) + (is_signed(of) ? 1 : 0));
  };
  if (is_signed(from) && (is_unsigned(type) || size_of(type) < size_of(from))) {
    const std::int64_t lowest = is_signed(type) ? ~static_cast<std::int64_t>(highest(type)) : 0;
    x = operate(Op::maximum, std::move(x), lowest);
  }
  if (is_integer(from) && highest(type) < highest(from)) {
    x = operate(Op::minimum, std::move(x), highest(type));
  }
  return cast(std::move(x), type);
}

}  // namespace core

void PixelMultiplyKernel::configure(const core::Expression& a, const core::Expression& b,
                                    const core::Array& out, const PixelPolicy& policy) {
  const std::array assignment{
      core::Assignment{&out, nullptr, core::pixel_multiply(a, b, out->dtype, policy)}};
  if (assignment[0].value.shape() != out->shape) {
    core::fail(Error::Kind::value, name(), "the inputs give the shape ",
               assignment[0].value.shape(), ", but the output has ", out->shape);
  }
  kernel_ = Kernel(assignment);
}

}  // namespace onepass
