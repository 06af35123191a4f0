// Operands, and the functions that give Fortran's meaning to them.
#pragma once

#include <span>
#include <utility>

#include "functions.hpp"
#include "onepass/core/functions.hpp"
#include "status.hpp"

namespace onepass::fortran {

using core::Expression;
using core::Op;

/// A scalar, an array that outlasts the statement, or an expression, which it owns.
class Value {
 public:
  /// An optional argument that was left out.
  Value() : argument_(false), rank_(-1) {}
  Value(core::Scalar scalar) : argument_(scalar), type_(scalar.type) {}
  explicit Value(const core::Array& array)
      : argument_(array), type_(array->dtype), rank_(array->shape.size()) {}
  Value(Expression expression) : Value() {
    type_ = expression.dtype();
    rank_ = expression.shape().size();
    argument_ = std::move(expression);
  }
  /// Adopts the reference.
  Value(core::Reference reference, DType type, int rank)
      : argument_(false), type_(type), rank_(rank) {
    argument_.payload = reference;
    argument_.kind = Kind::temporary;
  }

  Value(Value&& other) noexcept : argument_(other.take()), type_(other.type_), rank_(other.rank_) {}
  Value& operator=(Value&& other) noexcept {
    std::swap(argument_, other.argument_);
    type_ = other.type_;
    rank_ = other.rank_;
    return *this;
  }
  ~Value() {
    if (argument_.kind == Kind::temporary) core::release(argument_.payload);
  }

  bool is_present() const { return rank_ >= 0; }
  bool is_scalar() const { return argument_.kind == Kind::scalar; }
  DType type() const { return type_; }
  int rank() const { return rank_; }

  // These leave it spent.
  core::Argument take() {
    const core::Argument argument = argument_;
    argument_.kind = Kind::scalar;
    return argument;
  }
  Expression expression() {
    return argument_.kind == Kind::temporary ? Expression(take().payload) : as(type_);
  }
  Expression as(DType type) { return core::cast(take(), type); }

  // Parameters, which the module passes as `int64` scalars and vectors.
  std::int64_t integer() const { return static_cast<std::int64_t>(argument_.payload); }
  std::span<const std::int64_t> integers() const {
    const auto& array = *reinterpret_cast<const core::Descriptor*>(argument_.payload);
    return {reinterpret_cast<const std::int64_t*>(array.data), std::size_t(array.size)};
  }

 private:
  using Kind = core::Argument::Kind;

  core::Argument argument_;
  DType type_ = DType::boolean;
  int rank_ = 0;
};

/// As Fortran writes it: `real64`, `logical`.
const char* type_name(DType type);

/// One call of a function, with checks that name it.
class Call {
 public:
  Call(const char* name, Value* operands) : name_(name), operands_(operands) {}

  const char* name() const { return name_; }
  Value& operator[](int i) const { return operands_[i]; }

  template <class... Parts>
  [[noreturn]] void refuse(Error::Kind kind, const Parts&... parts) const {
    core::fail(kind, name_, parts...);
  }
  void require(bool holds, const char* wanted, DType got) const {
    if (!holds) refuse(Error::Kind::type, "it takes ", wanted, " values, not ", type_name(got));
  }
  /// The type in which two meet: the wider of two of a kind, and the real beside an integer.
  DType common(DType a, DType b) const {
    if ((a == DType::boolean) != (b == DType::boolean)) {
      refuse(Error::Kind::type, "it cannot mix ", type_name(a), " with ", type_name(b));
    }
    return a > b ? a : b;
  }
  /// The rank of an element-wise result of the first `count` operands.
  int common_rank(int count) const;
  /// The engine's axis for operand `i`, a `dim`. It may be left out for a vector.
  int axis(int i, const Shape& shape) const;
  /// Operand `i`, a logical scalar or mask of this shape, broadcast to it.
  Expression mask(int i, const Shape& shape) const;

 private:
  const char* name_;
  Value* operands_;
};

/// An operation of the engine's table, with Fortran's rules for kinds and ranks.
Value operate(Op op, Call call);

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ONEPASS_ROW(name, ...) Value name##_function(Call call);
ONEPASS_FORTRAN_FUNCTIONS(ONEPASS_ROW)
#undef ONEPASS_ROW

/// How a section reads its array. Each subscript is a form, a first and last index, and a stride.
core::IndexMap section_map(const Shape& shape, std::span<const std::int64_t> subscripts);
/// Fortran's indices as the engine's. One below 1 stays out of range.
Expression from_zero(Call call, const Expression& indices, std::int64_t extent);
/// An error that shows the index, where one is out of range.
void check_indices(const char* operation, const Expression& indices, std::int64_t extent);

}  // namespace onepass::fortran
