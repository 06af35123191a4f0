// The short way for a statement that is one product's pass on arrays. A small product takes less
// time than reading its statement would, so the layouts alone find the pass again.
#pragma once

#include "engine/plan_cache.hpp"

namespace onepass::engine {

/// Makes the assignment if it is like one that has been remembered, and says whether it did.
bool try_product(const core::ArrayNode& destination, const core::Node& value);

/// Remembers a statement that has just been planned, if it is of that kind.
void remember_product(const core::ArrayNode& destination, const core::Node& value,
                      const SharedPlan& plan, core::Config config);

}  // namespace onepass::engine
