#include "onepass/core/evaluate.hpp"

#include <cstring>
#include <memory_resource>

#include "core/fail.hpp"
#include "engine/checked.hpp"
#include "engine/flat_run.hpp"
#include "engine/product_run.hpp"

namespace onepass::core {
namespace {

using engine::PlanCache;
using plan::Output;

[[gnu::noinline]] void run(std::span<const Output> outputs) {
  const Config settings = config();
  const PlanCache::Lease cache;
  plan::Statement& statement = cache->statement;
  statement.read(outputs);
  statement.require_data();
  if (settings.check) return engine::run_checked(statement, outputs, settings);
  const engine::SharedPlan& prepared = cache->find(statement, settings);
  if (outputs.size() == 1) {
    engine::remember_flat(statement, *outputs[0].value, prepared, settings);
    engine::remember_product(*outputs[0].destination, *outputs[0].value, prepared, settings);
  }
  prepared->run(statement.operands());
}

/// Makes the assignment if it is like one that has been remembered, and says whether it did.
[[gnu::always_inline]] inline bool try_short_way(const Output& output) {
  return output.value->plain ? engine::try_flat(*output.destination, *output.value)
                             : engine::try_product(*output.destination, *output.value);
}

bool needs_storage(const Array& destination, const Node& value) {
  return !same_shape(node_of(*destination), value) || destination->placeholder;
}

/// The outputs of several assignments, with new arrays for the tensors whose shape changes.
class Outputs {
 public:
  Outputs(std::span<const Assignment> assignments, Array (*make)(DType, const Shape&)) {
    outputs_.reserve(assignments.size());
    for (const Assignment& each : assignments) {
      const Node& value = node_of(each.value);
      const Array* destination = each.destination;
      for (const Assignment& earlier : assignments.first(outputs_.size())) {
        if (earlier.destination == destination)
          fail(Error::Kind::value, "assign", "a destination is given twice");
      }
      if (each.resizable != nullptr && needs_storage(*destination, value)) {
        destination =
            &fresh_.emplace_back(each.resizable, make((*destination)->dtype, *value.extents))
                 .second;
      }
      outputs_.push_back({&node_of(**destination), &value});
    }
  }

  std::span<const Output> list() const { return outputs_; }

  void hand_over() {
    for (auto& [tensor, array] : fresh_) *tensor = std::move(array);
  }

 private:
  std::array<Output, 32> space_;
  std::pmr::monotonic_buffer_resource resource_{space_.data(), sizeof(space_)};
  std::pmr::vector<Output> outputs_{&resource_};
  std::vector<std::pair<Array*, Array>> fresh_;
};

}  // namespace

void write(const Array& destination, const Expression& value) {
  const Output output{&node_of(*destination), &node_of(value)};
  if (!try_short_way(output)) run({&output, 1});
}

Array evaluate(const Expression& value) {
  const Node& node = node_of(value);
  Array result = Array::allocate(node.type, *node.extents);
  write(result, value);
  return result;
}

void assign(Array& destination, const Expression& value) {
  const Node& node = node_of(value);
  if (!needs_storage(destination, node)) [[likely]] {
    return write(destination, value);
  }
  Array result = Array::allocate(destination->dtype, *node.extents);
  write(result, value);
  destination = std::move(result);
}

void assign_by_move(Array& destination, Array& source) {
  if (&destination == &source) return;
  if (destination.is_shared() && destination->size != 0 && !source->placeholder &&
      !needs_storage(destination, node_of(*source))) {
    write(destination, source);
  } else {
    destination = std::move(source);
  }
}

void assign(std::span<const Assignment> assignments) {
  if (assignments.empty()) return;
  Outputs outputs(assignments, Array::allocate);
  const Output& first = outputs.list()[0];
  if (assignments.size() > 1 || !try_short_way(first)) run(outputs.list());
  outputs.hand_over();
}

void read_item(const Expression& value, void* result) {
  const Node& node = node_of(value);
  if (node.extents->product() != 1) {
    fail(Error::Kind::value, "item", "the shape ", *node.extents,
         " does not hold exactly one element");
  }
  if (node.kind == NodeKind::array && node.plain) {
    std::memcpy(result, static_cast<const ArrayNode&>(node).data, size_of(node.type));
  } else {
    write(Array::wrap(result, node.type, *node.extents), value);
  }
}

std::string explain(const Expression& value) {
  const Array result = Array::placeholder(value.dtype(), value.shape());
  return explain(std::array{Assignment{&result, nullptr, value}});
}

std::string explain(std::span<const Assignment> assignments) {
  if (assignments.empty()) return "";
  const Outputs outputs(assignments, Array::placeholder);
  const PlanCache::Lease cache;
  cache->statement.read(outputs.list());
  return cache->find(cache->statement, config())->describe();
}

}  // namespace onepass::core
