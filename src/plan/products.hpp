// Planning matrix products: which assignments one step can make, and the pass for such a step.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "plan/graph.hpp"
#include "plan/plan.hpp"

namespace onepass::plan {

/// `alpha * product + beta * destination`, as vertices.
struct ProductUpdate {
  struct Scale {
    Id operand = no_id;  ///< of rank 0; without one the scale is 1
    bool negated = false;
  };

  Id product = no_id;
  Scale alpha;
  /// Absent where the destination is not read.
  std::optional<Scale> beta;
};

/// For each output, the update that makes the whole assignment, if there is one. Nothing else then
/// uses its product or reads its destination.
std::vector<std::optional<ProductUpdate>> find_updates(const Graph& graph,
                                                       const Statement& statement);

/// Where a vertex's elements are.
struct Place {
  int buffer;
  Strides strides;
};

/// `factors` are the places of the product's arguments.
Pass make_product_pass(const Graph& graph, const ProductUpdate& update,
                       const std::array<Place, 2>& factors, const Place& result);

}  // namespace onepass::plan
