// Assignments, inquiries and files: the calls at which expressions reach the engine.
#include "statements.hpp"

#include <algorithm>
#include <optional>

#include "onepass/core/evaluate.hpp"
#include "repeats.hpp"

namespace onepass::fortran {

using core::Array;
using Kind = Error::Kind;

namespace {

/// Whether the tensor takes this value in the elements that it has.
bool keeps_elements(const ArrayBlock* block, Value& value) {
  if (block == nullptr) return false;
  if (block->kind == Block::Kind::wrapped || value.is_scalar()) return true;
  const Layout& layout = block->layout;
  if (layout.type != static_cast<int>(value.type()) || layout.rank != value.rank()) return false;
  Expression expression = value.expression();
  const bool same = std::ranges::equal(expression.shape(), std::span(layout.axes, layout.rank), {},
                                       {}, &Layout::Axis::extent);
  value = std::move(expression);
  return same;
}

/// Gives the tensor new elements with this value, which must not read its old ones.
void initialise(State& tensor, const Expression& value) {
  const ArrayBlock& block =
      allocate_array(tensor, Block::Kind::owned, static_cast<int>(value.dtype()), value.shape());
  try {
    write(block.layout.wrap(block.data()), value);
  } catch (...) {
    onepass_fortran_allocate(&tensor, 0);
    throw;
  }
}

void assign(Reader& reader, State& tensor, Value value) {
  const ArrayBlock* block = array_block(tensor);
  reader.run([&] {
    if (keeps_elements(block, value)) {
      const Array& elements = reader.array(tensor, *block);
      write(elements, conforming(std::move(value), elements, block->layout.type));
    } else if (onepass_fortran_block(&tensor) == nullptr) {
      initialise(tensor, value.expression());
    } else {
      initialise(tensor, evaluate(value.expression()));
    }
  });
  tensor.mark_variable();
}

/// With the first index slowest, as NumPy and people expect to read it.
Expression in_numpy_order(const Expression& x) { return x.view(core::transpose_map(x.shape())); }

}  // namespace

Expression conforming(Value value, const Array& destination, int type) {
  if ((value_type(type) == DType::boolean) != (value.type() == DType::boolean)) {
    core::fail(Kind::type, "assign", "a ", type_name(value.type()), " value cannot go into ",
               type_name(value_type(type)), " elements");
  }
  Expression result = value.expression();
  if (value.rank() != 0 && result.shape() != destination->shape) {
    core::fail(Kind::value, "assign", "the value has the shape ", result.shape(),
               ", but the destination has ", destination->shape);
  }
  return result;
}

const ArrayBlock& existing_elements(const char* operation, const State& tensor) {
  const ArrayBlock* block = array_block(tensor);
  if (block == nullptr) {
    core::fail(Kind::value, operation, "the tensor must be wrapped or assigned as a whole first");
  }
  return *block;
}

extern "C" {

int onepass_fortran_wrap(State* tensor, const CFI_cdesc_t* array, int type) {
  return guard([&] {
    // gfortran 12 describes `p%y` by the address and the size of the whole record.
    if (std::cmp_not_equal(array->elem_len, size_of(stored_type(type)))) {
      core::fail(Kind::value, "wrap",
                 "this compiler loses the place of a component in an array of records; point at it "
                 "first, as in ptr => p%y, and wrap the pointer");
    }
    wrap_array(*tensor, *array, type);
    tensor->mark_variable();
  });
}

int onepass_fortran_assign(State* tensor, const State* value) {
  return guard([&] {
    const ArrayBlock* block = tensor->is_variable() ? array_block(*tensor) : nullptr;
    if (block != nullptr &&
        try_repeat(block->layout, block->data(), block->kind == Block::Kind::wrapped, *value)) {
      return;
    }
    Reader reader;
    assign(reader, *tensor, reader.read(*value));
  });
}

int onepass_fortran_assign_array(const CFI_cdesc_t* array, int type, const State* value) {
  return guard([&] {
    Layout layout;
    Layout::describe(layout, *array, type);
    if (try_repeat(layout, layout.data, true, *value)) return;
    Reader reader;
    const Array& elements = reader.array(layout, layout.data);
    reader.run([&] { write(elements, conforming(reader.read(*value), elements, type)); });
  });
}

/// The mask or the subscripts may be null.
int onepass_fortran_assign_part(State* tensor, const State* value, const State* mask,
                                const State* subscripts) {
  return guard([&] {
    Reader reader;
    const ArrayBlock& block = existing_elements("assign", *tensor);
    Array part = reader.array(*tensor, block).alias();
    if (subscripts != nullptr) {
      part = part.view(section_map(part->shape, reader.read(*subscripts).integers()));
    }
    Expression result = conforming(reader.read(*value), part, block.layout.type);
    if (mask != nullptr) {
      Value chosen = reader.read(*mask);
      result = core::operate(Op::where, Call("assign", &chosen).mask(0, part->shape),
                             core::cast(std::move(result), part->dtype), part);
    }
    reader.run([&] { write(part, result); });
    tensor->mark_variable();
  });
}

int onepass_fortran_assign_together(int count, State* const* tensors, const State* const* values) {
  return guard([&] {
    Reader reader;
    std::vector<core::Assignment> assignments;
    std::vector<std::optional<Array>> fresh(count);
    for (int i = 0; i < count; ++i) {
      Value value = reader.read(*values[i]);
      const ArrayBlock* block = array_block(*tensors[i]);
      if (keeps_elements(block, value)) {
        const Array& elements = reader.array(*tensors[i], *block);
        assignments.push_back(
            {&elements, nullptr, conforming(std::move(value), elements, block->layout.type)});
      } else {
        const Expression result = value.expression();
        fresh[i] = Array::allocate(result.dtype(), result.shape());
        assignments.push_back({&*fresh[i], nullptr, result});
      }
    }
    reader.run([&] { core::assign(assignments); });
    for (int i = 0; i < count; ++i) {
      if (fresh[i]) initialise(*tensors[i], *fresh[i]);
      tensors[i]->mark_variable();
    }
  });
}

int onepass_fortran_scatter_add(State* tensor, const State* indices, const State* values, int dim) {
  return guard([&] {
    Reader reader;
    const ArrayBlock& block = existing_elements("scatter_add", *tensor);
    const Array& elements = reader.array(*tensor, block);
    Value operands[] = {reader.read(*values), core::Scalar(std::int64_t{dim})};
    const Call call("scatter_add", operands);
    const DType type = call.common(value_type(block.layout.type), call[0].type());
    call.require(type != DType::boolean, "integer or real", type);
    const int axis = call.axis(1, elements->shape);
    const Expression given = reader.read(*indices).expression();
    const Expression places = from_zero(call, given, elements->shape[axis]);
    check_indices(call.name(), given, elements->shape[axis]);
    reader.run([&] { scatter_add(elements, places, call[0].expression(), axis); });
  });
}

struct Facts {
  std::int32_t status;
  std::int32_t type;
  std::int32_t rank;
  std::int32_t bytes;
  std::int64_t extents[max_rank];
};

void onepass_fortran_inquire(const State* tensor, Facts* facts) {
  *facts = {};
  facts->status = guard([&] {
    const Expression value = Reader().read(*tensor).expression();
    facts->type = static_cast<int>(value.dtype());
    facts->rank = value.shape().size();
    facts->bytes = static_cast<int>(size_of(value.dtype()));
    std::reverse_copy(value.shape().begin(), value.shape().end(), facts->extents);
  });
}

int onepass_fortran_format(const State* tensor) {
  return guard([&] { reply() = format(in_numpy_order(Reader().read(*tensor).expression())); });
}

int onepass_fortran_explain(const State* tensor) {
  return guard([&] { reply() = in_fortran_order(explain(Reader().read(*tensor).expression())); });
}

int onepass_fortran_save(const char* path, const State* tensor) {
  return guard([&] { save(path, in_numpy_order(Reader().read(*tensor).expression())); });
}

/// What Fortran lacks becomes the narrowest type that it has and that holds the values.
int onepass_fortran_load(const char* path, State* tensor) {
  return guard([&] {
    Array stored = core::load(path, nullptr);
    DType type =
        promote(stored->dtype, core::is_float(stored->dtype) ? DType::float32 : DType::int8);
    if (stored->dtype == DType::boolean) type = DType::boolean;
    if (stored->dtype == DType::uint64) {
      type = DType::int64;
      stored = core::load(path, &type);
    }
    Reader reader;
    assign(reader, *tensor, core::cast(in_numpy_order(stored), type));
  });
}

}  // extern "C"

}  // namespace onepass::fortran
