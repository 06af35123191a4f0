#include "plan/products.hpp"

#include <algorithm>

#include "plan/overlap.hpp"

namespace onepass::plan {

using namespace core;
using Kind = Vertex::Kind;

namespace {

/// Recognises the sums of scaled terms that a product's own step can compute.
class Matcher {
 public:
  Matcher(const Graph& graph, const Statement& statement)
      : graph_(graph), statement_(statement), uses_(graph.size()) {
    for (const Id value : graph.values()) ++uses_[value];
    for (Id id = 0; id < graph.size(); ++id) {
      for (const Id argument : graph[id].arguments) {
        if (argument != no_id) ++uses_[argument];
      }
    }
  }

  std::optional<ProductUpdate> match(int output) const {
    const Id value = graph_.values()[output];
    Scaled product = peel(value);
    Scaled addend;
    if (const Operation sum = operation(value); sum.op == Op::add || sum.op == Op::subtract) {
      product = peel(sum.arguments[0]);
      addend = peel(sum.arguments[1]);
      addend.scale.negated ^= sum.op == Op::subtract;
      if (graph_[product.term].kind != Kind::product) std::swap(product, addend);
    }
    if (graph_[product.term].kind != Kind::product || uses_[product.term] != 1 ||
        graph_.shape(product.term) != array(output).shape ||
        !meets_nothing_but(output, addend.term)) {
      return std::nullopt;
    }
    ProductUpdate update{product.term, product.scale, std::nullopt};
    if (addend.term != no_id) update.beta = addend.scale;
    return update;
  }

 private:
  struct Operation {
    Op op = Op::copy;
    std::array<Id, 2> arguments{no_id, no_id};
  };

  struct Scaled {
    Id term = no_id;
    ProductUpdate::Scale scale;
  };

  const ArrayNode& array(int operand) const { return *statement_.operands()[operand].array; }

  bool is_cast(Id id) const {
    return graph_[id].kind == Kind::compute && graph_[id].op == Op::cast;
  }

  /// What computes a vertex that has one use. It looks through the casts that surround each
  /// operation on a half type.
  Operation operation(Id id) const {
    const DType type = graph_.type(id);
    if (uses_[id] != 1) return {};
    if (is_half(type) && is_cast(id)) id = graph_[id].arguments[0];
    const Vertex& vertex = graph_[id];
    if (uses_[id] != 1 || vertex.kind != Kind::compute) return {};
    if (is_half(type) && vertex.type != DType::float32) return {};
    Operation result{vertex.op, {vertex.arguments[0], vertex.arguments[1]}};
    for (Id& argument : result.arguments) {
      if (argument == no_id || !is_half(type)) continue;
      if (!is_cast(argument)) return {};
      const Id narrow = graph_[argument].arguments[0];
      if (graph_.type(narrow) != type || (uses_[argument] != 1 && !is_scale(narrow))) return {};
      argument = narrow;
    }
    return result;
  }

  bool is_scale(Id id) const {
    return graph_[id].kind == Kind::operand && graph_.shape(id).empty();
  }

  bool is_plain_scalar(Id id) const {
    return is_scale(id) && statement_.operands()[graph_.operand_of(id)].array == nullptr;
  }

  /// Takes off negations and one scale.
  Scaled peel(Id id) const {
    ProductUpdate::Scale scale;
    for (;;) {
      auto [op, arguments] = operation(id);
      if (op == Op::multiply && is_scale(arguments[0]) && !is_plain_scalar(arguments[1])) {
        std::swap(arguments[0], arguments[1]);
      }
      if (op == Op::negative) {
        scale.negated = !scale.negated;
      } else if (op == Op::multiply && scale.operand == no_id && is_scale(arguments[1])) {
        scale.operand = arguments[1];
      } else {
        return {id, scale};
      }
      id = arguments[0];
    }
  }

  /// Whether `addend`, if any, is the destination itself, and no other operand shares its bytes.
  bool meets_nothing_but(int output, Id addend) const {
    const ArrayNode& destination = array(output);
    bool is_found = false;
    for (const Overlap& overlap : statement_.overlaps()) {
      const ArrayNode& other = array(overlap.operand);
      if (overlap.output != output || !share_bytes(destination, other, overlap.distance)) continue;
      is_found = addend != no_id && graph_[addend].kind == Kind::operand && uses_[addend] == 1 &&
                 graph_.operand_of(addend) == overlap.operand && overlap.distance == 0 &&
                 other.shape == destination.shape && other.byte_strides == destination.byte_strides;
      if (!is_found) return false;
    }
    return is_found || addend == no_id;
  }

  const Graph& graph_;
  const Statement& statement_;
  std::vector<int> uses_;
};

}  // namespace

Id Graph::add_product(Id a, Id b, const Shape& extents) {
  const int vectors = int{shape(a).size() == 1} + int{shape(b).size() == 1};
  const Shape batch = subrange(extents, 0, extents.size() - 2 + vectors);
  const auto as_matrices = [&](Id& factor, int missing_axis) {
    IndexMap map = shape(factor).size() == 1 ? expand_map(shape(factor), {missing_axis})
                                             : identity_map(shape(factor));
    const Shape whole = splice(map.shape, 0, map.shape.size() - 2, batch);
    map = compose(broadcast_map(map.shape, whole), map);
    // A view needs no copy, unless storing it would spare computing the rest of its source.
    while (vertices_[factor].kind == Kind::view) {
      const Id source = vertices_[factor].arguments[0];
      if (vertices_[source].kind == Kind::compute &&
          shape(source).product() > shape(factor).product()) {
        break;
      }
      map = compose(map, maps_[vertices_[factor].detail]);
      factor = source;
    }
    return maps_.add(map);
  };
  const int left_map = as_matrices(a, 0);
  const int right_map = as_matrices(b, 1);
  return vertices_.add({.kind = Kind::product,
                        .type = type(a),
                        .shape = dims_.add(extents),
                        .arguments = {a, b, no_id},
                        .detail = left_map,
                        .value = static_cast<std::uint64_t>(right_map)});
}

std::vector<std::optional<ProductUpdate>> find_updates(const Graph& graph,
                                                       const Statement& statement) {
  std::vector<std::optional<ProductUpdate>> updates(statement.output_count());
  const auto multiplies = [](const Statement::Part& part) {
    return part.node->kind == NodeKind::product;
  };
  if (std::ranges::none_of(statement.parts(), multiplies)) return updates;
  const Matcher matcher(graph, statement);
  for (int output = 0; output < statement.output_count(); ++output) {
    updates[output] = matcher.match(output);
  }
  return updates;
}

Pass make_product_pass(const Graph& graph, const ProductUpdate& update,
                       const std::array<Place, 2>& factors, const Place& result) {
  const Vertex& vertex = graph[update.product];
  const IndexMap& left = graph.map(vertex.detail);
  const IndexMap& right = graph.map(static_cast<int>(vertex.value));
  const int rank = left.shape.size();

  Pass pass;
  pass.shape = left.shape;
  pass.shape[rank - 1] = right.shape[rank - 1];
  pass.inputs = {{factors[0].buffer, map_layout(left, factors[0].strides), vertex.type},
                 {factors[1].buffer, map_layout(right, factors[1].strides), vertex.type}};
  const auto add_scale = [&](ProductUpdate::Scale scale) -> MatrixProduct::Scale {
    if (scale.operand == no_id) return {-1, scale.negated};
    pass.inputs.push_back(
        {graph.operand_of(scale.operand), {0, Dims::filled(rank, 0)}, vertex.type});
    return {static_cast<int>(pass.inputs.size()) - 1, scale.negated};
  };
  pass.product = {left.shape[rank - 1], add_scale(update.alpha), std::nullopt};
  if (update.beta) pass.product->beta = add_scale(*update.beta);

  // The result lacks an axis of extent 1 for each factor that is a vector.
  Strides strides = result.strides;
  if (strides.size() < rank && pass.shape[rank - 2] == 1) {
    strides = splice(strides, rank - 2, rank - 2, {0});
  }
  if (strides.size() < rank) strides.push_back(0);
  pass.results = {{{result.buffer, {0, strides}, vertex.type}}};
  return pass;
}

}  // namespace onepass::plan
