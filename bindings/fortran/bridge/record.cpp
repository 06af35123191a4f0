// Records operators and functions as they are called. Checks wait until the result is assigned,
// where the caller can have asked for a status.
#include "record.hpp"

#include <bit>
#include <cstring>
#include <span>

#include "functions.hpp"
#include "onepass/core/evaluate.hpp"
#include "status.hpp"

namespace onepass::fortran {
namespace {

using Kind = Block::Kind;

constexpr std::int64_t cache_line = 64;

/// One store, so that the caller's copy of the result can be forwarded from it.
void put(Entry& place, Entry entry) {
  using Pair = std::uint64_t __attribute__((vector_size(16), aligned(8), may_alias));
  *reinterpret_cast<Pair*>(&place) = Pair{entry.value, entry.code};
}

/// Writes a formula into a result, and says when it does not fit.
class Writer {
 public:
  explicit Writer(State& result) : next_(result.entries), limit_(next_ + State::capacity) {}

  bool add(Entry entry) {
    if (next_ == limit_) return false;
    put(*next_++, last_ = entry);
    return true;
  }

  [[gnu::always_inline]] bool add(const State& operand) {
    if (!operand.is_formula()) {
      return operand.is_variable() && add(Entry{operand.address(), Entry::variable});
    }
    for (const Entry* entry = operand.entries; entry->code != 0; ++entry) {
      if (!add(*entry)) return false;
    }
    return true;
  }

  [[gnu::always_inline]] bool finish(int function) {
    if (last_.code >> 56 != 0 && !add(Entry{0, Entry::nothing})) return false;
    const auto used = static_cast<int>(std::bit_width(last_.code) + 7) & ~7;
    put(next_[-1], {last_.value, last_.code | static_cast<std::uint64_t>(function) << used});
    put(*next_, {});
    return true;
  }

 private:
  Entry* next_;
  Entry* limit_;
  Entry last_{};
};

[[gnu::always_inline]] inline Entry scalar_entry(const void* data, int type) {
  std::uint64_t bits = 0;
  switch (size_of(stored_type(type))) {
    case 1: std::memcpy(&bits, data, 1); break;
    case 2: std::memcpy(&bits, data, 2); break;
    case 4: std::memcpy(&bits, data, 4); break;
    default: std::memcpy(&bits, data, 8); break;
  }
  if (type >= wide_logical) bits = bits != 0;
  return {bits, Entry::scalar + static_cast<std::uint64_t>(value_type(type))};
}

template <class B>
B& allocate_block(State& state, Kind kind, std::int64_t bytes) {
  void* memory = onepass_fortran_allocate(&state, (bytes + 7) / 8);
  if (memory == nullptr) {
    throw Error(Error::Kind::memory, "there is no memory for " + std::to_string(bytes) + " bytes");
  }
  state.entries[0] = {};
  B& block = *new (memory) B;
  static_cast<Block&>(block) = {kind, 0, (bytes + 7) / 8 * 8};
  return block;
}

/// An operand as it goes into a call's block.
struct Piece {
  Block header{Kind::absent, 0, sizeof(Block)};
  const void* contents = this;
  Entry reference[2] = {};

  void describe(State& operand) {
    if (operand.entries[0].code == Entry::nothing) return;
    if (operand.is_formula() || operand.is_variable()) {
      reference[0] = {operand.address(), Entry::variable};
      const Entry* entries = operand.is_formula() ? operand.entries : reference;
      int count = 1;
      while (entries[count - 1].code != 0) ++count;
      header.kind = Kind::formula;
      header.bytes += count * sizeof(Entry);
      contents = entries;
    } else if (const Block* block = onepass_fortran_block(&operand)) {
      header = *block;
      contents = block->contents();
      // A function's result is never seen again. So if this is, it is a variable, such as a copy
      // from `source=`, and need not be copied a second time.
      operand.mark_variable();
    } else {
      header.kind = Kind::unset;
    }
  }
};

[[gnu::noinline]] int record_call(State& result, int function, std::span<State* const> operands) {
  return guard([&] {
    Piece pieces[most_operands];
    std::int64_t bytes = sizeof(Block);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i] != nullptr) pieces[i].describe(*operands[i]);
      bytes += pieces[i].header.bytes;
    }
    Block& call = allocate_block<Block>(result, Kind::call, bytes);
    call.function = function;
    auto* next = reinterpret_cast<std::byte*>(&call + 1);
    for (const Piece& piece : std::span(pieces, operands.size())) {
      std::memcpy(next, &piece.header, sizeof(Block));
      std::memcpy(next + sizeof(Block), piece.contents, piece.header.bytes - sizeof(Block));
      next += piece.header.bytes;
    }
  });
}

}  // namespace

core::Array Layout::wrap(std::byte* start) const {
  Shape shape;
  Strides strides;
  for (const Axis& axis : std::span(axes, rank)) {
    shape.push_back(axis.extent);
    strides.push_back(axis.stride);
  }
  return core::Array::wrap(start, stored_type(type), shape, &strides);
}

const ArrayBlock& allocate_array(State& state, Kind kind, int type, const Shape& shape) {
  std::int64_t stride = size_of(stored_type(type));
  const std::int64_t bytes = core::checked_size("assign", shape) * stride;
  auto& block = allocate_block<ArrayBlock>(state, kind, sizeof(ArrayBlock) + cache_line + bytes);
  const auto header_end = reinterpret_cast<std::uintptr_t>(&block + 1);
  block.offset = sizeof(ArrayBlock) + (-header_end & (cache_line - 1));
  block.layout = {nullptr, type, shape.size(), {}};
  for (int axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    block.layout.axes[axis] = {shape[axis], stride};
  }
  return block;
}

void wrap_array(State& state, const CFI_cdesc_t& array, int type) {
  auto& block = allocate_block<ArrayBlock>(state, Kind::wrapped, sizeof(ArrayBlock));
  Layout::describe(block.layout, array, type);
}

void hold(State& state, const CFI_cdesc_t& array, int type, bool copy) {
  if (array.rank == 0) {
    state.entries[0] = scalar_entry(array.base_addr, type);
    state.entries[1] = {};
  } else if (copy) {
    Layout given;
    Layout::describe(given, array, type);
    const core::Array source = given.wrap(given.data);
    const ArrayBlock& block = allocate_array(state, Kind::plain, type, source->shape);
    core::write(block.layout.wrap(block.data()), source);
  } else {
    wrap_array(state, array, type);
  }
}

extern "C" {

int onepass_fortran_hold(State* result, const CFI_cdesc_t* array, int type, bool copy) {
  return guard([&] { hold(*result, *array, type, copy); });
}

/// A null value gives an argument that is left out.
void onepass_fortran_setting(State* result, const int* value) {
  const std::int64_t wide = value != nullptr ? *value : 0;
  result->entries[0] = value != nullptr ? scalar_entry(&wide, static_cast<int>(DType::int64))
                                        : Entry{0, Entry::nothing};
  result->entries[1] = {};
}

/// An operand that is left out is null.
int onepass_fortran_call(State* result, int function, State* a, State* b, State* c, State* d,
                         State* e, State* f) {
  State* const operands[most_operands] = {a, b, c, d, e, f};
  return record_call(*result, function, operands);
}

// The element-wise functions return false where the result needs `onepass_fortran_call`.

bool onepass_fortran_unary(State* result, int function, const State* a) {
  Writer writer(*result);
  return writer.add(*a) && writer.finish(function);
}

bool onepass_fortran_binary(State* result, int function, const State* a, const State* b) {
  Writer writer(*result);
  return writer.add(*a) && writer.add(*b) && writer.finish(function);
}

bool onepass_fortran_ternary(State* result, int function, const State* a, const State* b,
                             const State* c) {
  Writer writer(*result);
  return writer.add(*a) && writer.add(*b) && writer.add(*c) && writer.finish(function);
}

bool onepass_fortran_scalar_second(State* result, int function, const State* a, const void* b,
                                   int type) {
  Writer writer(*result);
  return writer.add(*a) && writer.add(scalar_entry(b, type)) && writer.finish(function);
}

bool onepass_fortran_scalar_first(State* result, int function, const void* a, int type,
                                  const State* b) {
  Writer writer(*result);
  return writer.add(scalar_entry(a, type)) && writer.add(*b) && writer.finish(function);
}

}  // extern "C"

}  // namespace onepass::fortran
