#include "engine/flat_run.hpp"

#include <algorithm>
#include <functional>

namespace onepass::engine {

using namespace core;

namespace {

struct Remembered {
  /// What to expect of one entry of the fragment, and where its pointer goes.
  struct Expected {
    std::uint64_t code;
    std::uint32_t twin;  ///< an entry that must have the same value
    std::uint32_t port;  ///< past the last, for an entry that gives none
  };

  Config config;
  int size = 0;
  DType type = DType::boolean;
  FlatRun run;
  std::array<Expected, Fragment::capacity> entries{};
  /// The constants' are filled in once.
  std::array<std::byte*, FlatRun::most_streams + 1> pointers{};
  int result_port = 0;
};

constexpr int table_bits = 8;

struct Table {
  std::array<std::unique_ptr<Remembered>, 1 << table_bits> slots;
};

bool is_flat(const ArrayNode& destination, const Node& value) {
  return value.kind == NodeKind::fragment && value.plain && destination.plain &&
         (same_shape(value, destination) || value.packed_extents == 0);
}

std::size_t slot_for(const ArrayNode& destination, const Fragment& fragment) {
  return (fragment.hash + static_cast<std::uint64_t>(destination.dtype)) * 0x9e3779b97f4a7c15 >>
         (64 - table_bits);
}

}  // namespace

FlatRun::FlatRun(const SharedPlan& plan, Config config) {
  const cpu::Executable* executable = plan->flat_executable();
  if (executable == nullptr) return;
  const plan::Pass& pass = plan->plan().passes[0];
  const auto is_elements = [](const plan::Access& access) {
    return access.kind == plan::Access::Kind::elements;
  };
  if (pass.inputs.size() + pass.results.size() > most_streams ||
      !std::ranges::all_of(pass.inputs, is_elements))
    return;
  const auto limit = [&] {
    return static_cast<std::int64_t>(cpu::threaded_nanoseconds /
                                     cpu::nanoseconds_per_element(pass, config.target));
  };
  limit_ = FloatMode::compute(limit);
  executable_ = executable;
  plan_ = plan;
}

void FlatRun::collect(std::span<const plan::Operand> operands, std::byte** pointers) const {
  const plan::Plan& whole = plan_->plan();
  auto* constants =
      reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(whole.constants.data()));
  for (const plan::Access& stream : cpu::streams_of(whole.passes[0])) {
    *pointers++ =
        (stream.buffer == whole.constants_buffer() ? constants : operands[stream.buffer].data) +
        stream.layout.offset;
  }
}

void FlatRun::run_with_scratch(std::byte* const* pointers, std::int64_t count) const {
  const Scratch scratch(executable_->scratch_bytes());
  const FloatMode mode;
  executable_->run(pointers, nullptr, 1, count, scratch.data(), {});
}

bool try_flat(ArrayNode& destination, const Node& value) {
  const Table* table = PerThread<Table>::peek();
  if (table == nullptr || !is_flat(destination, value)) return false;
  const auto& fragment = static_cast<const Fragment&>(value);
  Remembered* known = table->slots[slot_for(destination, fragment)].get();
  if (known == nullptr || known->size != fragment.size || known->type != destination.dtype ||
      !known->run.takes(destination.size) ||
      known->config != current_config.load(std::memory_order_relaxed)) {
    return false;
  }

  const std::byte* start = destination.data;
  const std::byte* end = start + destination.past_highest;
  const Remembered::Expected* expected = known->entries.data();
  for (const Entry& entry : fragment.used()) {
    if (entry.code != expected->code || entry.value != fragment.entries[expected->twin].value)
        [[unlikely]] {
      return false;
    }
    auto* data = reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&entry.value));
    if (entry.is_reference()) {
      const auto& array = static_cast<const ArrayNode&>(*node_of(entry.value));
      data = array.data;
      // The one result is stored after its inputs are read, so it may replace one exactly.
      const std::byte* past = data + array.past_highest;
      if (std::less()(std::max<const std::byte*>(data, start, std::less()),
                      std::min(past, end, std::less()))) [[unlikely]] {
        if (data != start || past != end || array.size != destination.size) return false;
      }
    }
    known->pointers[expected++->port] = data;
  }
  known->pointers[known->result_port] = destination.data;
  known->run.run(known->pointers.data(), destination.size);
  return true;
}

void remember_flat(const plan::Statement& statement, const Node& value, const SharedPlan& plan,
                   Config config) {
  const ArrayNode& destination = *statement.operands()[0].array;
  if (!is_flat(destination, value) || plan->flat_executable() == nullptr) return;
  const auto& fragment = static_cast<const Fragment&>(value);
  std::unique_ptr<Remembered>& slot =
      PerThread<Table>::get().slots[slot_for(destination, fragment)];
  if (slot && slot->run.plan() == plan) return;
  FlatRun run(plan, config);
  if (!run.plan()) return;

  auto made = std::make_unique<Remembered>(
      Remembered{config, fragment.size, destination.dtype, std::move(run)});
  made->run.collect(statement.operands(), made->pointers.data());
  std::vector<std::uint32_t> entry_of{0};  // by operand, after the destination
  for (std::uint32_t i = 0; i < fragment.used().size(); ++i) {
    made->entries[i] = {fragment.entries[i].code, i, FlatRun::most_streams};
    if (fragment.entries[i].leaf() != Entry::Leaf::none) entry_of.push_back(i);
  }
  for (const auto& [first, later] : plan->plan().merged_operands)
    made->entries[entry_of[later]].twin = entry_of[first];
  for (const plan::Access& input : plan->plan().passes[0].inputs) {
    if (input.buffer < std::ssize(entry_of))
      made->entries[entry_of[input.buffer]].port = made->result_port;
    ++made->result_port;
  }
  slot = std::move(made);
}

}  // namespace onepass::engine
