// Functions that rearrange elements. With the axes reversed, Fortran's array element order is the
// engine's row-major order.
#include <algorithm>
#include <array>
#include <vector>

#include "onepass/core/evaluate.hpp"
#include "value.hpp"

namespace onepass::fortran {

using core::cast;
using Kind = Error::Kind;

namespace {

/// The bits of a subscript's form, as `span` and `at` set them.
enum SubscriptForm : std::uint8_t { has_first = 1, has_last = 2, is_single = 4 };

Index checked_index(std::span<const std::int64_t, 4> subscript, int dim, const Shape& shape) {
  const std::int64_t form = subscript[0];
  const std::int64_t extent = shape[shape.size() - dim];
  const std::int64_t first = (form & has_first) != 0 ? subscript[1] : 1;
  const std::int64_t last = (form & has_last) != 0 ? subscript[2] : extent;
  const std::int64_t stride = subscript[3];
  if (stride == 0) core::fail(Kind::value, "section", "the stride is 0");
  if (stride > 0 ? first > last : first < last) return Slice(0, 0);
  const std::int64_t final = first + (last - first) / stride * stride;
  for (const std::int64_t index : {first, final}) {
    if (index >= 1 && index <= extent) continue;
    core::fail(Kind::index, "section", "index ", index, " is outside dimension ", dim,
               " of the shape ", shape);
  }
  if ((form & is_single) != 0) return first - 1;
  if (stride > 0) return Slice(first - 1, final, stride);
  return Slice(first - 1, final == 1 ? none : Bound(final - 2), stride);
}

Shape reversed(std::span<const std::int64_t> extents) {
  Shape shape;
  for (auto extent = extents.rbegin(); extent != extents.rend(); ++extent) shape.push_back(*extent);
  return shape;
}

/// Each position along an axis of this extent, plus the shift.
Expression shifted_positions(std::int64_t extent, std::int64_t shift) {
  return core::operate(Op::add, core::positions({extent}), shift);
}

}  // namespace

core::IndexMap section_map(const Shape& shape, std::span<const std::int64_t> subscripts) {
  if (std::ssize(subscripts) != 4 * shape.size()) {
    core::fail(Kind::index, "section", subscripts.size() / 4, " subscripts do not suit the shape ",
               shape);
  }
  std::vector<Index> indices;
  for (int dim = shape.size(); dim >= 1; --dim) {
    indices.push_back(checked_index(subscripts.subspan(4 * (dim - 1)).first<4>(), dim, shape));
  }
  return core::slice_map(shape, indices);
}

Expression from_zero(Call call, const Expression& indices, std::int64_t extent) {
  call.require(core::is_integer(indices.dtype()), "integer", indices.dtype());
  const Expression wide = cast(indices, DType::int64);
  return core::operate(Op::where, core::operate(Op::less, wide, 1), extent,
                       core::operate(Op::subtract, wide, 1));
}

void check_indices(const char* operation, const Expression& indices, std::int64_t extent) {
  if (indices.shape().product() == 0) return;
  for (const auto end : {core::Reduction::min, core::Reduction::max}) {
    std::int64_t index = 0;
    read_item(cast(reduce(end, indices, nullptr), DType::int64), &index);
    if (index >= 1 && index <= extent) continue;
    core::fail(Kind::index, operation, "index ", index, " is outside 1 to ", extent);
  }
}

Value transpose_function(Call call) {
  const Expression x = call[0].expression();
  if (x.shape().size() != 2) call.refuse(Kind::value, "the shape ", x.shape(), " is not a matrix");
  return x.view(core::transpose_map(x.shape()));
}

Value permute_function(Call call) {
  const Expression x = call[0].expression();
  const int rank = x.shape().size();
  const Dims order = reversed(call[1].integers());
  Dims dims;
  for (int dim = 1; dim <= rank; ++dim) dims.push_back(dim);
  if (!std::ranges::is_permutation(order, dims)) {
    call.refuse(Kind::value, order, " does not name each dimension of the shape ", x.shape());
  }
  Axes axes;
  for (const std::int64_t dim : order) axes.push_back(rank - dim);
  return x.view(core::permute_map(x.shape(), axes));
}

Value spread_function(Call call) {
  const Expression x = call[0].expression();
  const std::int64_t dim = call[1].integer();
  if (dim < 1 || dim > x.shape().size() + 1) {
    call.refuse(Kind::index, "dim=", dim, " cannot be added to the shape ", x.shape());
  }
  const auto axis = static_cast<int>(x.shape().size() + 1 - dim);
  const core::IndexMap expanded = core::expand_map(x.shape(), {axis});
  Shape shape = expanded.shape;
  shape[axis] = std::max<std::int64_t>(call[2].integer(), 0);
  return x.view(expanded).view(core::broadcast_map(expanded.shape, shape));
}

/// As the intrinsic does, it ignores elements that are left over.
Value reshape_function(Call call) {
  const Expression x = call[0].expression();
  const Shape shape = reversed(call[1].integers());
  const std::int64_t size = core::checked_size(call.name(), shape);
  if (size >= x.shape().product()) return x.reshape(shape);
  const Expression flat = x.reshape({-1});
  return flat.view(core::slice_map(flat.shape(), std::array{Index(Slice(0, size))})).reshape(shape);
}

Value section_function(Call call) {
  const Expression x = call[0].expression();
  return x.view(section_map(x.shape(), call[1].integers()));
}

Value full_function(Call call) {
  return call[1].expression().view(core::broadcast_map({}, reversed(call[0].integers())));
}

Value take_function(Call call) {
  const Expression x = call[0].expression();
  const int axis = call.axis(2, x.shape());
  const Axis along = axis;
  return take(x, from_zero(call, call[1].expression(), x.shape()[axis]), &along);
}

Value cshift_function(Call call) {
  const Expression x = call[0].expression();
  const int axis = call.axis(2, x.shape());
  const std::int64_t extent = x.shape()[axis];
  const Axis along = axis;
  return take(x, core::operate(Op::remainder, shifted_positions(extent, call[1].integer()), extent),
              &along);
}

Value eoshift_function(Call call) {
  const Expression x = call[0].expression();
  const int axis = call.axis(3, x.shape());
  const std::int64_t extent = x.shape()[axis];
  if (call[2].is_present()) call.common(x.dtype(), call[2].type());
  if (call[2].rank() > 0) call.refuse(Kind::value, "the boundary must be a scalar");
  const Expression boundary =
      call[2].is_present() ? call[2].as(x.dtype()) : Expression(0, x.dtype());
  if (extent == 0) return x;

  const Expression wanted = shifted_positions(extent, call[1].integer());
  const Expression nearest = core::operate(Op::clip, wanted, 0, extent - 1);
  Shape line = Dims::filled(x.shape().size(), 1);
  line[axis] = extent;
  const Axis along = axis;
  return core::operate(Op::where, core::operate(Op::equal, wanted, nearest).reshape(line),
                       take(x, nearest, &along), boundary);
}

Value diff_function(Call call) {
  call.require(call[0].type() != DType::boolean, "integer or real", call[0].type());
  const Expression x = call[0].expression();
  return core::diff(x, call.axis(1, x.shape()), 1);
}

Value pack_function(Call call) {
  const Expression x = call[0].expression();
  return Expression(masked_select(x, call.mask(1, x.shape())));
}

Value unpack_function(Call call) {
  const DType type = call.common(call[0].type(), call[2].type());
  call.require(call[1].type() == DType::boolean, "logical mask", call[1].type());
  Call(call.name(), &call[1]).common_rank(2);
  const Expression vector = call[0].as(type);
  const core::Array mask = evaluate(call[1].expression());
  const std::int64_t count = core::flat_nonzero(mask)->size;
  if (vector.shape().size() != 1 || vector.shape()[0] < count) {
    call.refuse(Kind::value, "the shape ", vector.shape(), " is not that of a vector for ", count,
                " true elements");
  }
  const core::Array result = core::Array::allocate(type, mask->shape);
  write(result, call[2].expression());
  masked_assign(result, mask,
                vector.view(core::slice_map(vector.shape(), std::array{Index(Slice(0, count))})));
  return Expression(result);
}

Value concat_function(Call call) {
  const DType type = call.common(call[0].type(), call[1].type());
  const std::array parts{call[0].expression(), call[1].expression()};
  return Expression(core::concat(parts, call.axis(2, parts[0].shape()), type));
}

}  // namespace onepass::fortran
