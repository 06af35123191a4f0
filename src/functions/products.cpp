// `matmul` is a node of its own. The other products are element-wise work and a sum, which fuse.
#include "onepass/products.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "expr/nodes.hpp"
#include "onepass/core/functions.hpp"

namespace onepass::core {
namespace {

template <class... Reason>
[[noreturn]] void refuse(const char* operation, const Shape& a, const Shape& b,
                         const Reason&... reason) {
  fail(Error::Kind::value, operation, "the shapes ", a, " and ", b, " do not fit: ", reason...);
}

/// What the first `a_rank` and `b_rank` axes broadcast to. `given` are the shapes for the message.
Shape batch_shape(const char* operation, const Shape& a, int a_rank, const Shape& b, int b_rank,
                  std::pair<const Shape&, const Shape&> given) {
  Shape batch;
  for (int back = std::max(a_rank, b_rank); back > 0; --back) {
    const std::int64_t left = back > a_rank ? 1 : a[a_rank - back];
    const std::int64_t right = back > b_rank ? 1 : b[b_rank - back];
    if (left != right && left != 1 && right != 1) {
      refuse(operation, given.first, given.second, "the extents ", left, " and ", right,
             " do not broadcast");
    }
    batch.push_back(left == 1 ? right : left);
  }
  return batch;
}

Shape product_shape(const Shape& a, const Shape& b) {
  if (a.empty() || b.empty()) refuse("matmul", a, b, "each factor needs an axis");
  const std::int64_t columns = a[a.size() - 1];
  const std::int64_t rows = b[std::max(b.size() - 2, 0)];
  if (columns != rows) refuse("matmul", a, b, columns, " columns meet ", rows, " rows");
  Shape shape = batch_shape("matmul", a, a.size() - 2, b, b.size() - 2, {a, b});
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b[b.size() - 1]);
  checked_size("matmul", shape);
  return shape;
}

ArrayNode& array_of(Argument array) {
  return node_of(*reinterpret_cast<const Descriptor*>(array.payload));
}

Expression expression_of(Argument argument) {
  switch (argument.kind) {
    case Argument::Kind::scalar: return {Scalar(argument.payload, argument.type), argument.type};
    case Argument::Kind::array: return Expression(borrow(&array_of(argument)));
    case Argument::Kind::temporary: return Expression(argument.payload);
    default: return Expression(argument.payload == 0 ? 0 : share(node_of(argument.payload)));
  }
}

[[gnu::noinline]] Expression matmul_in_general(Argument first, Argument second) {
  Expression a = expression_of(first);
  Expression b = expression_of(second);
  const Shape shape = product_shape(a.shape(), b.shape());
  const DType type = promote(a.dtype(), b.dtype());
  // Booleans are counted in floats, where a sum that has left zero never comes back to it.
  const DType computed = type == DType::boolean ? DType::float32 : type;
  a = cast(std::move(a), computed);
  b = cast(std::move(b), computed);
  return cast(Expression(adopt(new ProductNode(a.detach(), b.detach(), shape))), type);
}

}  // namespace

// Two arrays that are matrices of one type need none of the general steps.
[[gnu::flatten]] Expression matmul(Argument a, Argument b) {
  if (a.kind != Argument::Kind::array || b.kind != Argument::Kind::array) {
    return matmul_in_general(a, b);
  }
  ArrayNode& left = array_of(a);
  ArrayNode& right = array_of(b);
  if (left.shape.size() != 2 || right.shape.size() != 2 || left.shape[1] != right.shape[0] ||
      left.type != right.type || left.type == DType::boolean ||
      (left.shape[0] | right.shape[1]) >> 29 != 0) {
    return matmul_in_general(a, b);
  }
  const std::int64_t rows = left.shape[0];
  const std::int64_t columns = right.shape[1];
  return Expression(adopt(new ProductNode(borrow(&left), borrow(&right), rows, columns)));
}

Expression outer(const Expression& a, const Expression& b) {
  if (a.shape().size() != 1 || b.shape().size() != 1) {
    refuse("outer", a.shape(), b.shape(), "each factor must be a vector");
  }
  checked_size("outer", {a.shape()[0], b.shape()[0]});
  return operate(Op::multiply, a.view(expand_map(a.shape(), {1})), b);
}

Expression vecdot(const Expression& a, const Expression& b, Axis axis) {
  const DType type = promote(a.dtype(), b.dtype());
  const auto with_axis_last = [&](const Expression& x) {
    const IndexMap map = moveaxis_map(x.shape(), resolve_axis("vecdot", axis, x.shape()), -1);
    return cast(cast(x.view(map), type), is_half(type) ? DType::float32 : type);
  };
  const Expression left = with_axis_last(a);
  const Expression right = with_axis_last(b);
  const int left_axis = left.shape().size() - 1;
  const int right_axis = right.shape().size() - 1;
  if (left.shape()[left_axis] != right.shape()[right_axis]) {
    refuse("vecdot", a.shape(), b.shape(), "their extents on axis ", axis.value, " differ");
  }
  batch_shape("vecdot", left.shape(), left_axis, right.shape(), right_axis, {a.shape(), b.shape()});
  const Axes last{-1};
  return cast(reduce(Reduction::sum, operate(Op::multiply, left, right), &last), type);
}

}  // namespace onepass::core
