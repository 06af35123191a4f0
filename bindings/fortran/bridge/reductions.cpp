// Fortran's reductions and scans: masks, empty arrays, result kinds and locations from 1.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "onepass/products.hpp"
#include "value.hpp"

namespace onepass::fortran {

using core::cast;
using core::is_float;
using core::Reduction;
using core::Scalar;
using Kind = Error::Kind;

namespace {

/// The array, `dim` and `mask` of a call, which are its first three operands.
class Reducer {
 public:
  explicit Reducer(Call call) : array_(call[0].expression()), whole_(!call[1].is_present()) {
    const Shape& shape = array_.shape();
    const int chosen = whole_ ? -1 : call.axis(1, shape);
    for (int axis = 0; axis < shape.size(); ++axis) {
      const bool reduced = whole_ || axis == chosen;
      if (reduced) axes_.push_back(axis);
      counted_.push_back(reduced ? shape[axis] : 1);
    }
    if (call[2].is_present()) mask_ = call.mask(2, shape);
  }

  const Expression& array() const { return array_; }
  DType type() const { return array_.dtype(); }
  bool is_masked() const { return mask_.reference() != 0; }

  Expression fold(Reduction reduction, const Expression& x, bool keep = false) const {
    return reduce(reduction, x, &axes_, {.keepdims = keep});
  }

  /// `x` where the mask holds, and `identity` elsewhere.
  Expression masked(const Expression& x, Scalar identity) const {
    return is_masked() ? core::operate(Op::where, mask_, x, identity) : x;
  }

  Expression total(const Expression& x, bool keep = false) const {
    return cast(fold(Reduction::sum, masked(x, 0), keep), x.dtype());
  }

  Expression average(const Expression& x, bool keep = false) const {
    if (!is_masked()) return fold(Reduction::mean, x, keep);
    const Expression count = cast(fold(Reduction::count_nonzero, mask_, keep), x.dtype());
    return core::operate(Op::divide, total(x, keep), count);
  }

  /// Of nothing, the largest is the most negative finite number.
  Expression extreme(Reduction reduction, bool keep = false) const {
    const bool largest = reduction == Reduction::max;
    Scalar none = largest ? -DBL_MAX : DBL_MAX;
    if (type() == DType::float32) none = largest ? -FLT_MAX : FLT_MAX;
    if (!is_float(type()))
      none = (INT64_MAX >> (64 - 8 * size_of(type()))) ^ -std::int64_t{largest};
    if (counted_.product() == 0) return filled(none, type(), keep);
    const Scalar identity = is_float(type()) ? Scalar(largest ? -HUGE_VAL : HUGE_VAL) : none;
    Expression result = fold(reduction, masked(array_, identity), keep);
    if (!is_masked() || !is_float(type())) return result;
    return core::operate(Op::where, fold(Reduction::any, mask_, keep), std::move(result), none);
  }

  /// The first or last place where `found` and the mask hold, from 1; or else 0.
  Expression location(const Expression& found, const Value& back) const {
    const bool last = back.is_present() && back.integer() != 0;
    const std::int64_t count = counted_.product();
    const std::int64_t missing = last ? 0 : count + 1;
    Expression place = filled(0, DType::int64, false);
    if (count != 0) {
      const Expression places = core::operate(Op::add, core::positions(counted_), 1);
      place = fold(last ? Reduction::max : Reduction::min,
                   core::operate(Op::where, masked(found, false), places, missing));
      place = core::operate(Op::fmod, std::move(place), count + 1);
    }
    return cast(whole_ ? subscripts(place) : place, DType::int32);
  }

 private:
  Expression filled(Scalar value, DType type, bool keep) const {
    const Expression shaped = fold(Reduction::count_nonzero, array_, keep);
    return Expression(value, type).view(core::broadcast_map({}, shaped.shape()));
  }

  /// One subscript for each dimension, from a place in array element order.
  Expression subscripts(const Expression& place) const {
    Dims extents;
    Dims strides;
    for (int axis = counted_.size(); axis-- > 0;) {
      strides.push_back(extents.product());
      extents.push_back(counted_[axis]);
    }
    const auto vector = [](const Dims& values) {
      return core::from_values(DType::int64, {values.size()}, values.begin(), values.size());
    };
    Expression index = core::operate(Op::subtract, place, 1);
    index = core::operate(Op::truncate_divide, std::move(index), vector(strides));
    index = core::operate(Op::fmod, std::move(index), vector(extents));
    return core::operate(Op::where, place, core::operate(Op::add, std::move(index), 1), 0);
  }

  Expression array_;
  Expression mask_;
  bool whole_;
  Axes axes_;
  Shape counted_;  // the array's shape, with 1 for each axis that stays
};

Reducer of_numbers(Call call) {
  call.require(call[0].type() != DType::boolean, "integer or real", call[0].type());
  return Reducer(call);
}

Reducer of_reals(Call call) {
  call.require(is_float(call[0].type()), "real", call[0].type());
  return Reducer(call);
}

Expression census(Reduction reduction, Call call) {
  call.require(call[0].type() == DType::boolean, "logical", call[0].type());
  const Reducer over(call);
  return over.fold(reduction, over.array());
}

Value extreme_location(Reduction reduction, Call call) {
  const Reducer over = of_numbers(call);
  Expression found = core::operate(Op::equal, over.array(), over.extreme(reduction, true));
  if (is_float(over.type())) {
    found = core::operate(Op::logical_or, std::move(found), core::operate(Op::isnan, over.array()));
  }
  return over.location(found, call[3]);
}

Direction direction(const Value& backward) {
  return backward.is_present() && backward.integer() != 0 ? Direction::backward
                                                          : Direction::forward;
}

template <class Scan>
Value scanned(Scan scan, Call call) {
  call.require(call[0].type() != DType::boolean, "integer or real", call[0].type());
  const Expression x = call[0].expression();
  return cast(scan(x, call.axis(1, x.shape()), direction(call[2])), x.dtype());
}

}  // namespace

int Call::axis(int i, const Shape& shape) const {
  const std::int64_t dim = operands_[i].is_present() ? operands_[i].integer() : 1;
  if (dim < 1 || dim > shape.size()) {
    refuse(Kind::index, "dim=", dim, " is not a dimension of the shape ", shape);
  }
  return static_cast<int>(shape.size() - dim);
}

Expression Call::mask(int i, const Shape& shape) const {
  if (operands_[i].type() != DType::boolean) {
    refuse(Kind::type, "the mask is ", type_name(operands_[i].type()), ", not logical");
  }
  Expression given = operands_[i].expression();
  if (given.shape().empty()) return given.view(core::broadcast_map({}, shape));
  if (given.shape() != shape) {
    refuse(Kind::value, "the mask has the shape ", given.shape(), ", but the array has ", shape);
  }
  return given;
}

Value sum_function(Call call) {
  const Reducer over = of_numbers(call);
  return over.total(over.array());
}

Value product_function(Call call) {
  const Reducer over = of_numbers(call);
  return cast(over.fold(Reduction::prod, over.masked(over.array(), 1)), over.type());
}

Value maxval_function(Call call) { return of_numbers(call).extreme(Reduction::max); }

Value minval_function(Call call) { return of_numbers(call).extreme(Reduction::min); }

/// Scaled by the largest magnitude, so that squares neither overflow nor vanish.
Value norm2_function(Call call) {
  const Reducer over = of_reals(call);
  const Expression sizes = over.masked(core::operate(Op::abs, over.array()), 0);
  if (sizes.shape().product() == 0) return over.total(sizes);
  const Expression largest = over.fold(Reduction::max, sizes, true);
  const Expression usable =
      core::operate(Op::logical_and, core::operate(Op::isfinite, largest), largest);
  const Expression scale = core::operate(Op::where, usable, largest, 1);
  const Expression squares = core::operate(Op::square, core::operate(Op::divide, sizes, scale));
  const Expression root = core::operate(Op::sqrt, over.fold(Reduction::sum, squares));
  return core::operate(Op::multiply, root, scale.reshape(root.shape()));
}

Value mean_function(Call call) {
  const Reducer over = of_reals(call);
  return over.average(over.array());
}

Value variance_function(Call call) {
  const Reducer over = of_reals(call);
  Expression deviation =
      core::operate(Op::subtract, over.array(), over.average(over.array(), true));
  return over.average(core::operate(Op::square, std::move(deviation)));
}

Value stddev_function(Call call) {
  return core::operate(Op::sqrt, variance_function(call).expression());
}

Value logsumexp_function(Call call) {
  const Reducer over = of_reals(call);
  return over.fold(Reduction::logsumexp, over.masked(over.array(), -HUGE_VAL));
}

Value maxloc_function(Call call) { return extreme_location(Reduction::max, call); }

Value minloc_function(Call call) { return extreme_location(Reduction::min, call); }

/// The value sought is the last operand.
Value findloc_function(Call call) {
  const Reducer over(call);
  const DType type = call.common(over.type(), call[4].type());
  return over.location(core::operate(Op::equal, cast(over.array(), type), call[4].as(type)),
                       call[3]);
}

Value all_function(Call call) { return census(Reduction::all, call); }

Value any_function(Call call) { return census(Reduction::any, call); }

Value count_function(Call call) {
  return cast(census(Reduction::count_nonzero, call), DType::int32);
}

Value dot_product_function(Call call) {
  const DType type = call.common(call[0].type(), call[1].type());
  const Expression a = call[0].as(type);
  const Expression b = call[1].as(type);
  if (a.shape().size() != 1 || a.shape() != b.shape()) {
    call.refuse(Kind::value, "it takes two vectors of one size, not the shapes ", a.shape(),
                " and ", b.shape());
  }
  return cast(reduce(Reduction::sum, core::operate(Op::multiply, a, b), nullptr), type);
}

/// With the axes reversed, the factors change places. Dimensions after the second are batches.
Value matmul_function(Call call) {
  const DType type = call.common(call[0].type(), call[1].type());
  const Expression a = call[0].as(type);
  const Expression b = call[1].as(type);
  const Shape& left = a.shape();
  const Shape& right = b.shape();
  if (left.empty() || right.empty() || left.size() + right.size() < 3 ||
      left[std::max(left.size() - 2, 0)] != right[right.size() - 1]) {
    call.refuse(Kind::value, "the shapes ", left, " and ", right, " have no matrix product");
  }
  return core::matmul(b, a);
}

Value softmax_function(Call call) {
  call.require(is_float(call[0].type()), "real", call[0].type());
  const Expression x = call[0].expression();
  return core::softmax(x, {call.axis(1, x.shape())});
}

Value cumulative_sum_function(Call call) { return scanned(core::cumulative_sum, call); }

Value cumulative_prod_function(Call call) { return scanned(core::cumulative_prod, call); }

Value recurrence_function(Call call) {
  const DType type = call.common(call[0].type(), call[1].type());
  call.require(type != DType::boolean, "integer or real", type);
  call.common_rank(2);
  const Expression a = call[0].as(type);
  const Expression b = call[1].as(type);
  const int axis = call.axis(2, b.shape().empty() ? a.shape() : b.shape());
  return Expression(core::recurrence(a, b, axis, direction(call[3])));
}

}  // namespace onepass::fortran
