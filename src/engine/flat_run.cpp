#include "engine/flat_run.hpp"

#include <algorithm>
#include <bit>

namespace onepass::engine {

using namespace core;

namespace {

struct Remembered {
  Config config;
  int size = 0;
  DType type = DType::boolean;
  std::array<std::uint64_t, Fragment::capacity> codes{};
  /// For each entry, an entry that must have the same value.
  std::array<std::uint8_t, Fragment::capacity> twins{};
  FlatRun run;
};

constexpr int table_bits = 7;

struct Table {
  std::array<std::unique_ptr<Remembered>, 1 << table_bits> slots;
};

bool is_flat(const ArrayNode& destination, const Node& value) {
  return value.kind == NodeKind::fragment && value.plain && destination.plain &&
         (*value.extents == destination.shape || value.extents->empty());
}

std::size_t slot_for(std::uint64_t mixed) {
  return mixed * 0x9e3779b97f4a7c15 >> (64 - table_bits);
}
std::uint64_t mix(std::uint64_t mixed, const Entry& entry) {
  return std::rotl(mixed, 5) + entry.code;
}

}  // namespace

FlatRun::FlatRun(const SharedPlan& plan, Config config) {
  const cpu::Executable* executable = plan->flat_executable();
  if (executable == nullptr) return;
  const plan::Plan& whole = plan->plan();
  const plan::Pass& pass = whole.passes[0];
  const std::vector<plan::Access> streams = cpu::streams_of(pass);
  const auto is_simple = [&](const plan::Access& access) {
    return access.kind == plan::Access::Kind::elements &&
           (access.layout.offset == 0 || access.buffer == whole.constants_buffer());
  };
  if (streams.size() > most_streams || whole.operand_count >= most_streams ||
      !std::ranges::all_of(streams, is_simple))
    return;
  for (const plan::Access& stream : streams) {
    places_[stream_count_++] = {static_cast<std::uint16_t>(stream.buffer),
                                static_cast<std::uint16_t>(stream.layout.offset)};
  }
  limit_ = static_cast<std::int64_t>(cpu::threaded_nanoseconds /
                                     cpu::nanoseconds_per_element(pass, config.target));
  executable_ = executable;
  constants_ = reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(whole.constants.data()));
  constants_buffer_ = whole.constants_buffer();
  plan_ = plan;
}

bool try_flat(ArrayNode& destination, const Node& value) {
  const Table* table = PerThread<Table>::peek();
  if (table == nullptr || !is_flat(destination, value)) return false;
  const auto& fragment = static_cast<const Fragment&>(value);

  std::byte* data[Fragment::capacity + 2];
  std::byte** next = data;
  *next++ = destination.data;
  auto mixed = static_cast<std::uint64_t>(destination.dtype);
  const auto start = reinterpret_cast<std::uintptr_t>(destination.data);
  const std::int64_t bytes = destination.past_highest;
  for (const Entry& entry : fragment.used()) {
    mixed = mix(mixed, entry);
    if (entry.is_reference()) {
      const auto& array = static_cast<const ArrayNode&>(*node_of(entry.value));
      // The one result is stored after its inputs are read, so it may replace one exactly.
      const std::uintptr_t distance = start - reinterpret_cast<std::uintptr_t>(array.data);
      if (distance + bytes - 1 < static_cast<std::uintptr_t>(array.past_highest + bytes - 1) &&
          (distance != 0 || array.past_highest != bytes || array.size != destination.size))
          [[unlikely]] {
        return false;
      }
      *next++ = array.data;
    } else if (entry.leaf() == Entry::Leaf::scalar) {
      *next++ = reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&entry.value));
    }
  }

  const Remembered* known = table->slots[slot_for(mixed)].get();
  if (known == nullptr || known->size != fragment.size || known->type != destination.dtype ||
      !known->run.takes(destination.size) || destination.size == 0 ||
      known->config != current_config.load(std::memory_order_relaxed)) {
    return false;
  }
  std::uint64_t differences = 0;
  for (int i = 0; i < fragment.size; ++i) {
    const Entry& entry = fragment.entries[i];
    differences |=
        (entry.code ^ known->codes[i]) | (entry.value ^ fragment.entries[known->twins[i]].value);
  }
  if (differences != 0) return false;
  std::byte* pointers[FlatRun::most_streams];
  known->run.collect(data, pointers);
  known->run.run_at(pointers, destination.size);
  return true;
}

void remember_flat(const ArrayNode& destination, const Node& value, const SharedPlan& plan,
                   Config config) {
  if (!is_flat(destination, value) || plan->flat_executable() == nullptr) return;
  const auto& fragment = static_cast<const Fragment&>(value);
  auto mixed = static_cast<std::uint64_t>(destination.dtype);
  for (const Entry& entry : fragment.used()) mixed = mix(mixed, entry);
  std::unique_ptr<Remembered>& slot = PerThread<Table>::get().slots[slot_for(mixed)];
  if (slot && slot->run.plan() == plan) return;

  FlatRun run(plan, config);
  if (!slot) slot = std::make_unique<Remembered>();
  *slot = {config, fragment.size, destination.dtype, {}, {}, std::move(run)};
  std::array<std::uint8_t, Fragment::capacity + 1> entry_of{};  // by operand; 0 is the destination
  int operand = 1;
  for (std::uint8_t i = 0; i < fragment.size; ++i) {
    slot->codes[i] = fragment.entries[i].code;
    slot->twins[i] = i;
    if (fragment.entries[i].leaf() != Entry::Leaf::none) entry_of[operand++] = i;
  }
  for (const auto& [first, later] : plan->plan().merged_operands)
    slot->twins[entry_of[later]] = entry_of[first];
}

}  // namespace onepass::engine
