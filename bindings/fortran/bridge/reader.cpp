#include "reader.hpp"

#include <algorithm>
#include <array>

#include "core/per_thread.hpp"
#include "onepass/core/evaluate.hpp"

namespace onepass::fortran {

using Kind = Error::Kind;

namespace {

struct Function {
  const char* name;
  int arity;
  bool is_eager;
  Value (*apply)(Call);
};

enum class Form : std::uint8_t { elemental, conversion, reduction, location, census, lazy, eager };

constexpr Function own_functions[] = {
#define ONEPASS_ROW(name, arity, form) {#name, arity, Form::form == Form::eager, name##_function},
    ONEPASS_FORTRAN_FUNCTIONS(ONEPASS_ROW)
#undef ONEPASS_ROW
};
static_assert(first_own_function + std::size(own_functions) <= 256);

int arity_of(int function) {
  return function < first_own_function ? core::op_table[function - 1].arity
                                       : own_functions[function - first_own_function].arity;
}

[[noreturn]] void refuse_unset() {
  core::fail(Kind::value, "tensor", "it is used before it is wrapped or assigned");
}

Value logical_if_wide(const core::Array& array, int type) {
  return type >= wide_logical ? Value(core::cast(array, DType::boolean)) : Value(array);
}

/// Room for a formula's pending operands, which costs nothing until it is used.
class Stack {
 public:
  Stack() {}  // NOLINT(modernize-use-equals-default): the union would delete it
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  ~Stack() { std::destroy(values_, top); }

 private:
  union {
    Value values_[State::capacity];
  };

 public:
  Value* top = values_;
};

}  // namespace

Wrapped::Wrapped(const Layout& given, std::byte* data) : array(given.wrap(data)) {
  layout = {data, given.type, given.rank, {}};
  std::copy_n(given.axes, given.rank, layout.axes);
}

/// Making an engine array costs more than a small statement, so each thread keeps its recent ones.
/// They own no elements, so one whose memory has gone is harmless.
struct Reader::Cache {
  static constexpr int set_bits = 7;
  std::array<std::array<std::unique_ptr<Wrapped>, 2>, 1 << set_bits> sets;
};

Reader::Reader(std::vector<Watch>* watches)
    : cache_(core::PerThread<Cache>::get()), watches_(watches) {}

const core::Array& Reader::array(const Layout& layout, std::byte* data) {
  const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(data) * 0x9e3779b97f4a7c15;
  auto& set = cache_.sets[hash >> (64 - Cache::set_bits)];
  for (const std::unique_ptr<Wrapped>& known : set) {
    if (known && known->is(layout, data)) return known->array;
  }
  if (set[1]) retired_.push_back(std::move(set[1]));
  set[1] = std::exchange(set[0], std::make_unique<Wrapped>(layout, data));
  return set[0]->array;
}

const core::Array& Reader::array(const State& variable, const ArrayBlock& block) {
  if (watches_ != nullptr &&
      std::ranges::find(*watches_, &variable, &Watch::variable) == watches_->end()) {
    watches_->push_back({&variable, std::make_shared<Wrapped>(block.layout, block.data()),
                         block.kind == Block::Kind::owned});
  }
  return array(block.layout, block.data());
}

Value Reader::read(const State& tensor) {
  if (tensor.is_formula()) return read_formula(tensor.entries);
  if (tensor.is_variable()) return read_variable(tensor);
  const Block* block = onepass_fortran_block(&tensor);
  if (block == nullptr) refuse_unset();
  return read_block(*block);
}

Value Reader::read_variable(const State& variable) {
  const Block* block = onepass_fortran_block(&variable);
  if (block == nullptr) {
    core::fail(Kind::value, "tensor",
               "a function's result was freed in mid-statement; compile with -fstack-reuse=none");
  }
  if (block->kind != Block::Kind::wrapped && block->kind != Block::Kind::owned) {
    if (watches_ != nullptr) watches_->push_back({&variable, nullptr, false});
    return read_block(*block);
  }
  const auto& elements = static_cast<const ArrayBlock&>(*block);
  return logical_if_wide(array(variable, elements), elements.layout.type);
}

Value Reader::read_formula(const Entry* entries) {
  Stack stack;
  for (const Entry* entry = entries; entry->code != 0; ++entry) {
    if (entry->leaf() == Entry::variable) {
      new (stack.top) Value(read_variable(*reinterpret_cast<const State*>(entry->value)));
      ++stack.top;
    } else if (entry->leaf() >= Entry::scalar) {
      const auto type = static_cast<DType>(entry->leaf() - Entry::scalar);
      new (stack.top++) Value(core::Scalar(entry->value, type));
    }
    for (std::uint64_t rest = entry->code >> 8; rest != 0; rest >>= 8) {
      const auto function = static_cast<int>(rest & 0xff);
      Value* operands = stack.top - arity_of(function);
      Value result = apply(function, operands);
      std::destroy(operands, stack.top);
      stack.top = new (operands) Value(std::move(result)) + 1;
    }
  }
  return std::move(stack.top[-1]);
}

Value Reader::read_block(const Block& block) {
  switch (block.kind) {
    case Block::Kind::absent: return {};
    case Block::Kind::unset: refuse_unset();
    case Block::Kind::formula:
      return read_formula(reinterpret_cast<const Entry*>(block.contents()));
    case Block::Kind::call: {
      Value operands[most_operands];
      const Block* next = block.contents();
      for (Value& operand : operands) {
        operand = read_block(*next);
        next = next->next();
      }
      return apply(block.function, operands);
    }
    default: break;
  }
  const auto& elements = static_cast<const ArrayBlock&>(block);
  const core::Array* source = &array(elements.layout, elements.data());
  if (watches_ != nullptr && block.kind == Block::Kind::owned) {
    core::fail(Kind::value, "kernel", "an operand of the shape ", (*source)->shape,
               " is a function's result or a copy from source=; assign it to a variable first");
  }
  if (watches_ != nullptr && block.kind == Block::Kind::plain) {
    Wrapped& copy =
        *retired_.emplace_back(std::make_unique<Wrapped>(elements.layout, elements.data()));
    copy.array = evaluate(*source);
    source = &copy.array;
  }
  return logical_if_wide(*source, elements.layout.type);
}

Value Reader::apply(int function, Value* operands) {
  if (function < first_own_function) {
    const auto op = static_cast<Op>(function - 1);
    return operate(op, Call(core::info(op).name, operands));
  }
  const Function& row = own_functions[function - first_own_function];
  const Call call(row.name, operands);
  if (row.is_eager && watches_ != nullptr) {
    call.refuse(Kind::value, "it is computed at once, so a kernel cannot repeat it");
  }
  if (row.apply == take_function) note_lookup(call);
  return row.apply(call);
}

void Reader::note_lookup(Call call) {
  const Expression source = call[0].expression();
  const Expression indices = call[1].expression();
  lookups_.push_back({indices, source.shape()[call.axis(2, source.shape())]});
  call[0] = source;
  call[1] = indices;
}

void Reader::check_lookups() const {
  for (const Lookup& lookup : lookups_) check_indices("take", lookup.indices, lookup.extent);
}

}  // namespace onepass::fortran
