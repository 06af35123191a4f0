// Building in the common cases, where nothing can fail: operands of one shape, temporaries with
// room, and scalars of the right type. Small statements spend most of their time here, so each
// mixture of operands gets a short function that calls nothing.
#include "expr/build.hpp"
#include "expr/nodes.hpp"
#include "expr/scalars.hpp"

namespace onepass::core {
namespace {

using Kind = Argument::Kind;

struct ScalarOperand {
  Scalar value;

  explicit ScalarOperand(Argument argument) : value(argument.payload, argument.type) {}
  static bool fits(const Node& /*host*/, int& room) { return --room >= 0; }
  void append_to(Fragment& host) const { host.push_scalar(value); }
};

struct ArrayOperand {
  ArrayNode& array;

  explicit ArrayOperand(Argument argument)
      : array(node_of(*reinterpret_cast<const Descriptor*>(argument.payload))) {}
  bool fits(const Node& host, int& room) const {
    return --room >= 0 && surely_same_shape(host, array);
  }
  void append_to(Fragment& host) const { host.push_node(array, borrow(&array)); }
};

struct TemporaryOperand {
  Node* node;

  explicit TemporaryOperand(Argument argument) : node(node_of(argument.payload)) {}
  Fragment& fragment() const { return static_cast<Fragment&>(*node); }
  bool is_own_fragment() const {
    return node != nullptr && node->kind == NodeKind::fragment && is_unique(node);
  }
  bool fits(const Node& host, int& room) const {
    return is_own_fragment() && (room -= fragment().size) >= 0 && surely_same_shape(host, *node) &&
           Fragment::can_push();
  }
  void append_to(Fragment& host) const {
    host.push_all(fragment());
    Fragment::push(&fragment());
  }
};

/// Appends to a temporary, or gives 0.
template <class... Operands>
[[gnu::always_inline]] inline Reference extend(Signature signature, bool swapped,
                                               TemporaryOperand first, Operands... others) {
  if (!first.is_own_fragment()) return 0;
  Fragment& host = first.fragment();
  int room = Fragment::capacity - 1 - host.size;
  if (room < 0 || !(others.fits(host, room) && ...)) return 0;
  (others.append_to(host), ...);
  host.push_step(signature, swapped);
  return adopt(&host);
}

/// Starts a fragment with the shape of an array among the operands, or gives 0.
template <class... Operands>
[[gnu::always_inline]] inline Reference start(Signature signature, ArrayOperand shaped,
                                              Operands... operands) {
  int room = Fragment::capacity;
  if (!Fragment::can_pop() || !(operands.fits(shaped.array, room) && ...)) return 0;
  Fragment& host = *::new (Fragment::pop()) Fragment;
  host.share_shape(shaped.array);
  (operands.append_to(host), ...);
  host.push_step(signature, false);
  return adopt(&host);
}

template <class A, class B>
[[gnu::noinline]] Reference binary(Signature signature, Argument a, Argument b) {
  Reference built = 0;
  if constexpr (std::is_same_v<A, TemporaryOperand>) {
    built = extend(signature, false, A(a), B(b));
  } else if constexpr (std::is_same_v<B, TemporaryOperand>) {
    built = extend(signature, true, B(b), A(a));
  } else {
    built = start(signature, ArrayOperand(std::is_same_v<A, ArrayOperand> ? a : b), A(a), B(b));
  }
  if (built != 0) [[likely]] {
    return built;
  }
  return build_in_general(signature, a, b);
}

/// A plain scalar always fits a float, and takes its type whatever the operation.
[[gnu::noinline]] Reference with_converted_scalar(Signature signature, Argument a, Argument b) {
  if (!is_float(signature.computed)) return build_in_general(signature, a, b);
  Argument& scalar = a.kind == Kind::scalar ? a : b;
  scalar = convert("", Scalar(scalar.payload, scalar.type), signature.computed);
  return build(signature, a, b);
}

}  // namespace

Reference build(Signature signature, Argument a) {
  Reference built = 0;
  if (a.kind == Kind::temporary) built = extend(signature, false, TemporaryOperand(a));
  if (a.kind == Kind::array) built = start(signature, ArrayOperand(a), ArrayOperand(a));
  return built != 0 ? built : build_in_general(signature, a);
}

Reference build(Signature signature, Argument a, Argument b) {
  if (a.kind == Kind::temporary) {
    if (b.kind == Kind::temporary)
      return binary<TemporaryOperand, TemporaryOperand>(signature, a, b);
    if (b.kind == Kind::array) return binary<TemporaryOperand, ArrayOperand>(signature, a, b);
  } else if (a.kind == Kind::array) {
    if (b.kind == Kind::array) return binary<ArrayOperand, ArrayOperand>(signature, a, b);
    if (b.kind == Kind::temporary) return binary<ArrayOperand, TemporaryOperand>(signature, a, b);
  } else if (a.kind == Kind::scalar && (b.kind == Kind::temporary || b.kind == Kind::array)) {
    if (a.type != signature.computed) return with_converted_scalar(signature, a, b);
    if (b.kind == Kind::array) return binary<ScalarOperand, ArrayOperand>(signature, a, b);
    return binary<ScalarOperand, TemporaryOperand>(signature, a, b);
  } else {
    return build_in_general(signature, a, b);
  }
  // A power or a division may be rewritten for its scalar.
  if (b.kind != Kind::scalar || signature.op == Op::pow || signature.op == Op::divide) {
    return build_in_general(signature, a, b);
  }
  if (b.type != signature.computed) return with_converted_scalar(signature, a, b);
  if (a.kind == Kind::array) return binary<ArrayOperand, ScalarOperand>(signature, a, b);
  return binary<TemporaryOperand, ScalarOperand>(signature, a, b);
}

Reference build(Signature signature, Argument a, Argument b, Argument c) {
  return build_in_general(signature, a, b, c);
}

}  // namespace onepass::core
