#pragma once

#include "expr/nodes.hpp"
#include "onepass/core/evaluate.hpp"

namespace onepass::core {

/// The value in row-major memory, for reading: the array itself where it already is that.
inline Array materialise(const Expression& value) {
  const Node& node = node_of(value);
  if (node.kind != NodeKind::array || !node.plain) return evaluate(value);
  const auto& array = static_cast<const ArrayNode&>(node);
  return Array::wrap(array.data, array.dtype, array.shape);
}

/// A shape seen from one axis: the elements before it, along it and after it.
struct AroundAxis {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;

  AroundAxis(const Shape& shape, int axis)
      : outer(subrange(shape, 0, axis).product()),
        length(shape[axis]),
        inner(subrange(shape, axis + 1, shape.size()).product()) {}
};

}  // namespace onepass::core
