// Deciding which pass computes each vertex, and which vertices are stored.
#pragma once

#include <vector>

#include "plan/graph.hpp"
#include "plan/plan.hpp"

namespace onepass::plan {

/// A plan that is right as long as no destination overlaps an input. Its `temporaries` are still
/// sizes, not offsets.
Plan fuse(const Graph& graph, const Statement& statement);

}  // namespace onepass::plan
