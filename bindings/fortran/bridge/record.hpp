// What a Fortran `tensor` holds. It is all plain memory that the Fortran compiler copies and frees,
// so nothing depends on finalization, and the engine sees an expression only when it is assigned.
#pragma once

#include <ISO_Fortran_binding.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "onepass/core/expression.hpp"

namespace onepass::fortran {

/// An element type: a `DType`, with this added where the integers stand for logicals.
inline constexpr int wide_logical = 16;

constexpr DType stored_type(int type) { return static_cast<DType>(type % wide_logical); }
constexpr DType value_type(int type) {
  return type >= wide_logical ? DType::boolean : stored_type(type);
}

/// An operand and up to seven functions that follow it in postfix order.
struct Entry {
  enum Leaf : std::uint8_t { end, nothing, variable, scalar };

  std::uint64_t value;  ///< a scalar's bits, or the address of a variable's `State`
  std::uint64_t code;   ///< a `Leaf`, plus a scalar's `DType`; then one byte for each function

  int leaf() const { return static_cast<int>(code & 0xff); }
};

/// The start of the Fortran type `tensor_state`, which goes on with an allocatable `Block`.
///
/// A short element-wise expression is all in the entries, and needs no allocation. Otherwise the
/// first entry is the `end`, and its value is the address at which the tensor is known to be a
/// variable. Others refer to a variable, but take a copy of any other block, because gfortran frees
/// a function's result as soon as the next operator returns.
struct State {
  static constexpr int capacity = 14;

  Entry entries[capacity + 1];

  bool is_formula() const { return entries[0].code != 0; }

  // Threads may mark a tensor that they share and only read, so these are atomic.
  bool is_variable() const {
    return __atomic_load_n(&entries[0].value, __ATOMIC_RELAXED) == address();
  }
  void mark_variable() {
    if (!is_variable()) __atomic_store_n(&entries[0].value, address(), __ATOMIC_RELAXED);
  }
  std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(this); }
};

/// Elements in memory. The axes are reversed, so that a Fortran array is row-major to the engine.
struct Layout {
  struct Axis {
    std::int64_t extent;
    std::int64_t stride;

    bool operator==(const Axis&) const = default;
  };

  std::byte* data;
  std::int32_t type;
  std::int32_t rank;
  Axis axes[max_rank];

  static void describe(Layout& layout, const CFI_cdesc_t& array, int type) {
    layout.data = static_cast<std::byte*>(array.base_addr);
    layout.type = type;
    layout.rank = static_cast<unsigned char>(array.rank);
    const CFI_dim_t* dims = array.dim;
    for (int axis = layout.rank; axis-- > 0; ++dims) {
      // gfortran gives an empty section such as `x(5:2)` a negative extent.
      layout.axes[axis] = {std::max<std::int64_t>(dims->extent, 0), dims->sm};
    }
  }
  core::Array wrap(std::byte* start) const;
};

/// The header of anything that a tensor allocates. A block can be copied bit for bit.
struct Block {
  enum class Kind : std::int32_t {
    absent,   ///< an optional argument that was left out
    unset,    ///< a tensor that was never given a value
    formula,  ///< entries follow
    call,     ///< the blocks of the operands follow
    wrapped,  ///< an `ArrayBlock` for the caller's memory
    owned,    ///< an `ArrayBlock` with its elements
    plain,    ///< the same, copied from a plain array
  };

  Kind kind;
  std::int32_t function;  ///< of a call
  std::int64_t bytes;     ///< with the header and all that follows it

  bool is_array() const { return kind >= Kind::wrapped; }
  const Block* contents() const { return this + 1; }
  const Block* next() const {
    return reinterpret_cast<const Block*>(reinterpret_cast<const std::byte*>(this) + bytes);
  }
};

struct ArrayBlock : Block {
  std::int64_t offset;  ///< of the elements, where they are in the block
  Layout layout;

  std::byte* data() const {
    if (kind == Kind::wrapped) return layout.data;
    return reinterpret_cast<std::byte*>(const_cast<ArrayBlock*>(this)) + offset;
  }
};

extern "C" {
// These are written in Fortran.
/// Null where it has none.
const Block* onepass_fortran_block(const State* state);
/// Replaces the block, or removes it where `words` is 0. Null where there is no memory for it.
void* onepass_fortran_allocate(State* state, std::int64_t words);
}

/// Gives the tensor uninitialised elements in place of what it had.
const ArrayBlock& allocate_array(State& state, Block::Kind kind, int type, const Shape& shape);
void wrap_array(State& state, const CFI_cdesc_t& array, int type);
/// A scalar by value; otherwise a copy of the array, or a reference to it.
void hold(State& state, const CFI_cdesc_t& array, int type, bool copy);

}  // namespace onepass::fortran
