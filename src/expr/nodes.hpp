// The nodes of an expression, other than arrays.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/axes.hpp"
#include "core/node.hpp"

namespace onepass::core {

/// An element-wise operation in a fragment, in 16 bits that are never all zero.
class Step {
 public:
  constexpr Step(Op op, DType computed, bool swapped)
      : bits_(static_cast<std::uint16_t>(static_cast<int>(op) << 8 | 0x20 | (swapped ? 0x10 : 0) |
                                         static_cast<int>(computed))) {}
  constexpr explicit Step(std::uint16_t bits) : bits_(bits) {}

  constexpr std::uint16_t bits() const { return bits_; }
  constexpr Op op() const { return static_cast<Op>(bits_ >> 8); }
  /// What the operands are converted to.
  constexpr DType computed() const { return static_cast<DType>(bits_ & 0xf); }
  /// Whether its two operands were pushed last first.
  constexpr bool swapped() const { return (bits_ & 0x10) != 0; }

 private:
  std::uint16_t bits_;
};

/// An operand of a fragment, and up to three steps that follow it in postfix order.
struct Entry {
  enum class Leaf : std::uint8_t { none, scalar, rank_zero, node };

  std::uint64_t value;  ///< a scalar's bits, or a `Reference`
  std::uint64_t code;   ///< the leaf's kind and type, then the steps, from the low bits up

  static constexpr std::uint64_t code_of(Leaf leaf, DType type) {
    return static_cast<std::uint64_t>(leaf) << 4 | static_cast<std::uint64_t>(type);
  }
  Leaf leaf() const { return static_cast<Leaf>(code >> 4 & 3); }
  DType type() const { return static_cast<DType>(code & 0xf); }
  bool is_reference() const { return (code & 0x20) != 0; }

  template <class Visit>
  void for_each_step(Visit&& visit) const {
    for (std::uint64_t rest = code >> 16; rest != 0; rest >>= 16) {
      visit(Step(static_cast<std::uint16_t>(rest)));
    }
  }
};

/// A run of element-wise operations, in postfix. An operation on a temporary expression appends to
/// its fragment; anything longer or shared is fragments that refer to each other.
struct Fragment final : Node, Pooled<Fragment> {
  static constexpr int capacity = 32;

  int size = 0;
  int used_bits = 64;  ///< of the last entry's code
  Entry entries[capacity];
  union {
    Shape own_shape;  ///< set where broadcasting gave a shape that no operand has
  };

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing them would double the cost
  Fragment() : Node(NodeKind::fragment, DType::boolean, &scalar_shape) { plain = true; }

  std::span<const Entry> used() const { return {entries, static_cast<std::size_t>(size)}; }

  void dispose(Node*& dead) noexcept override {
    for (const Entry& entry : used()) {
      if (entry.is_reference()) drop(entry.value, dead);
    }
    delete this;
  }
};

/// Anything that is not element-wise, or that needs more than a `Step` to describe.
struct Term final : Node, Pooled<Term> {
  /// `map.shape` is the term's shape; only a view uses the rest.
  IndexMap map;
  /// A `take` has its source and then its indices; a `position` has none.
  Expression inputs[2];
  /// The axes that a `reduce` removes, or the one that a `take` indexes.
  AxisSet axes = 0;
  Op fold = Op::add;
  /// Whether a `reduce` keeps its axes, or a `call` is thread-safe.
  bool flag = false;
  std::unique_ptr<Callable> callable;

  Term(NodeKind node_kind, DType dtype, const Shape& shape) : Node(node_kind, dtype, &map.shape) {
    map.shape = shape;
  }

  /// A new term and the expression that owns it.
  static std::pair<Expression, Term&> make(NodeKind kind, DType type, const Shape& shape) {
    auto* term = new Term(kind, type, shape);
    return {Expression(adopt(term)), *term};
  }

  void dispose(Node*& dead) noexcept override {
    for (Expression& input : inputs) {
      if (input.reference() != 0) drop(input.detach(), dead);
    }
    delete this;
  }
};

[[noreturn]] void refuse_moved_from();

inline Node& node_of(const Expression& expression) {
  if (expression.reference() == 0) refuse_moved_from();
  return *node_of(expression.reference());
}

/// Calls `visit(Node&)` on each node that this one refers to, in order.
template <class Visit>
void for_each_child(const Node& node, Visit&& visit) {
  if (node.kind == NodeKind::fragment) {
    for (const Entry& entry : static_cast<const Fragment&>(node).used()) {
      if (entry.is_reference()) visit(*node_of(entry.value));
    }
  } else if (node.kind != NodeKind::array) {
    for (const Expression& input : static_cast<const Term&>(node).inputs) {
      if (input.reference() != 0) visit(node_of(input));
    }
  }
}

}  // namespace onepass::core
