// Fortran's rules for element-wise operations, and its own elemental functions.
#include <cmath>

#include "onepass/pixels.hpp"
#include "value.hpp"

namespace onepass::fortran {

using core::is_float;
using core::is_integer;
using core::Typing;
using Kind = Error::Kind;

namespace {

[[noreturn, gnu::noinline]] void refuse_ranks(Call call, Value& a, Value& b) {
  call.refuse(Kind::value, "the shapes ", a.expression().shape(), " and ", b.expression().shape(),
              " differ in rank; use spread to add a dimension");
}

void check_type(Call call, Typing typing, DType type) {
  switch (typing) {
    case Typing::logic: return call.require(type == DType::boolean, "logical", type);
    case Typing::floating:
    case Typing::predicate: return call.require(is_float(type), "real", type);
    case Typing::integer:
    case Typing::bits: return call.require(is_integer(type), "integer", type);
    default: return call.require(type != DType::boolean, "integer or real", type);
  }
}

Expression real_operand(Call call) {
  check_type(call, Typing::floating, call[0].type());
  return call[0].expression();
}

/// Both compilers number kinds by their bytes.
DType integer_kind(Call call, std::int64_t kind) {
  if (kind != 1 && kind != 2 && kind != 4 && kind != 8) {
    call.refuse(Kind::type, kind, " is not a kind of integer that tensors have");
  }
  return core::integer_type(kind, true);
}

/// Ties go away from zero. Adding a whole half would also round up the number just below it.
Expression nearest_whole(const Expression& x) {
  const double half = x.dtype() == DType::float32 ? 0x1.fffffep-2 : 0x1.fffffffffffffp-2;
  return core::operate(Op::trunc, core::operate(Op::add, x, core::operate(Op::copysign, half, x)));
}

/// The two integer operands of a shift, both in the kind of the first.
std::pair<Expression, Expression> shift_operands(Call call) {
  for (const int i : {0, 1}) check_type(call, Typing::integer, call[i].type());
  call.common_rank(2);
  return {call[0].expression(), call[1].as(call[0].type())};
}

Expression shifted_right(const Expression& bits, const Expression& count) {
  const DType plain = core::integer_type(size_of(bits.dtype()), false);
  return core::cast(
      core::operate(Op::bitwise_right_shift, core::cast(bits, plain), core::cast(count, plain)),
      bits.dtype());
}

Value folded(Op op, Call call) {
  call[1] = operate(op, call);
  return operate(op, Call(call.name(), &call[1]));
}

}  // namespace

const char* type_name(DType type) {
  if (type == DType::boolean) return "logical";
  if (type == DType::float32) return "real32";
  return type == DType::float64 ? "real64" : name_of(type);
}

int Call::common_rank(int count) const {
  Value* shaped = operands_;
  for (Value* next = operands_ + 1; next != operands_ + count; ++next) {
    if (shaped->rank() == 0) {
      shaped = next;
    } else if (next->rank() != 0 && next->rank() != shaped->rank()) {
      refuse_ranks(*this, *shaped, *next);
    }
  }
  return shaped->rank();
}

Value operate(Op op, Call call) {
  const core::OpInfo& about = core::info(op);
  DType type = call[0].type();
  for (int i = 1; i < about.arity; ++i) type = call.common(type, call[i].type());
  check_type(call, about.typing, type);
  const int rank = call.common_rank(about.arity);
  if (op == Op::divide && !is_float(type)) op = Op::truncate_divide;
  if (op == Op::bitwise_left_shift || op == Op::bitwise_right_shift) type = call[0].type();

  const bool tests = about.typing == Typing::comparison || about.typing == Typing::predicate;
  const core::Signature signature{op, type, tests ? DType::boolean : type, true};
  const core::Reference built =
      about.arity == 2   ? build(signature, call[0].take(), call[1].take())
      : about.arity == 1 ? build(signature, call[0].take())
                         : build(signature, call[0].take(), call[1].take(), call[2].take());
  return {built, signature.result, rank};
}

Value merge_function(Call call) {
  check_type(call, Typing::logic, call[2].type());
  const DType type = call.common(call[0].type(), call[1].type());
  const int rank = call.common_rank(3);
  const core::Signature signature{Op::where, type, type, true};
  return {build(signature, call[2].take(), call[0].take(), call[1].take()), type, rank};
}

/// The operands after the factors are the scale, and then the other options as integers.
Value pixel_multiply_function(Call call) {
  enum Option : std::uint8_t { overflow, rounding, kind, fraction_bits, is_unsigned };
  const std::span options = call[3].integers();
  DType type = call.common(call[0].type(), call[1].type());
  call.common_rank(2);
  if (options[kind] != 0) type = integer_kind(call, options[kind]);
  if (options[overflow] >> 1 != 0 || options[rounding] >> 2 != 0) {
    call.refuse(Kind::value, "the overflow or the rounding is not one of the module's constants");
  }
  const auto read_as = [&](DType given) {
    const bool flips = options[is_unsigned] != 0 && is_integer(given);
    return flips ? core::integer_type(size_of(given), false) : given;
  };
  const PixelPolicy policy{
      core::bit_cast<double>(call[2].integer()), static_cast<Overflow>(options[overflow]),
      static_cast<Rounding>(options[rounding]), static_cast<int>(options[fraction_bits])};
  return core::cast(
      core::pixel_multiply(call[0].as(read_as(call[0].type())), call[1].as(read_as(call[1].type())),
                           read_as(type), policy),
      type);
}

Value eqv_function(Call call) {
  call[0] = operate(Op::logical_xor, call);
  return operate(Op::logical_not, call);
}

Value max3_function(Call call) { return folded(Op::maximum, call); }

Value min3_function(Call call) { return folded(Op::minimum, call); }

Value sign_function(Call call) {
  const DType type = call.common(call[0].type(), call[1].type());
  if (is_float(type)) return operate(Op::copysign, call);
  check_type(call, Typing::number, type);
  call.common_rank(2);
  const Expression size = core::operate(Op::abs, call[0].as(type));
  return core::operate(Op::where, core::operate(Op::less, call[1].expression(), 0),
                       core::operate(Op::negative, size), size);
}

Value dim_function(Call call) {
  return core::operate(Op::maximum, operate(Op::subtract, call).expression(), 0);
}

Value anint_function(Call call) { return nearest_whole(real_operand(call)); }

Value dble_function(Call call) {
  check_type(call, Typing::number, call[0].type());
  return call[0].as(DType::float64);
}

Value real_function(Call call) {
  const std::int64_t kind = call[1].integer();
  if (kind == 8) return dble_function(call);
  if (kind != 4) call.refuse(Kind::type, kind, " is not a kind of real that tensors have");
  check_type(call, Typing::number, call[0].type());
  return call[0].as(DType::float32);
}

Value int_function(Call call) {
  check_type(call, Typing::number, call[0].type());
  return call[0].as(integer_kind(call, call[1].integer()));
}

Value nint_function(Call call) {
  return Value(nearest_whole(real_operand(call))).as(integer_kind(call, call[1].integer()));
}

Value floor_function(Call call) {
  return Value(core::operate(Op::floor, real_operand(call)))
      .as(integer_kind(call, call[1].integer()));
}

Value ceiling_function(Call call) {
  return Value(core::operate(Op::ceil, real_operand(call)))
      .as(integer_kind(call, call[1].integer()));
}

Value shiftr_function(Call call) {
  const auto [bits, count] = shift_operands(call);
  return shifted_right(bits, count);
}

Value ishft_function(Call call) {
  const auto [bits, count] = shift_operands(call);
  return core::operate(Op::where, core::operate(Op::less, count, 0),
                       shifted_right(bits, core::operate(Op::negative, count)),
                       core::operate(Op::bitwise_left_shift, bits, count));
}

Value btest_function(Call call) {
  const auto [bits, position] = shift_operands(call);
  return core::cast(core::operate(Op::bitwise_and, shifted_right(bits, position), 1),
                    DType::boolean);
}

}  // namespace onepass::fortran
