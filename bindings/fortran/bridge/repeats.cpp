#include "repeats.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/per_thread.hpp"
#include "engine/settings_stamp.hpp"
#include "onepass/kernel.hpp"
#include "statements.hpp"

namespace onepass::fortran {
namespace {

/// All that a value has recorded. Block headers are the size of an entry.
using Text = std::span<const Entry>;
static_assert(sizeof(Block) == sizeof(Entry));

bool holds_no_array(const Block& block) {
  if (block.kind != Block::Kind::call) return !block.is_array();
  for (const Block* each = block.contents(); each != block.next(); each = each->next()) {
    if (!holds_no_array(*each)) return false;
  }
  return true;
}

/// Empty where the value is not an expression of variables and scalars alone.
Text text_of(const State& value) {
  if (value.is_formula()) {
    const Entry* end = value.entries + 1;
    while (end->code != 0) ++end;
    return {value.entries, end};
  }
  const Block* block = onepass_fortran_block(&value);
  if (block == nullptr || !holds_no_array(*block)) return {};
  return {reinterpret_cast<const Entry*>(block), block->bytes / sizeof(Entry)};
}

class Repeat {
 public:
  [[gnu::noinline]] Repeat(const Layout& destination, std::byte* data, const State& value,
                           Text text)
      : text_(text.begin(), text.end()), destination_(destination, data) {
    Reader reader(&variables_);
    Value result = reader.read(value);
    converts_ =
        static_cast<int>(result.type()) != destination.type || result.rank() != destination.rank;
    kernel_ = Kernel(std::array{
        core::Assignment{&destination_.array, nullptr,
                         conforming(std::move(result), destination_.array, destination.type)}});
  }

  bool is(const Layout& destination, const std::byte* data, bool may_convert, Text text) const {
    if (text.size() != text_.size()) return false;
    std::uint64_t differences = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      differences |= (text[i].value ^ text_[i].value) | (text[i].code ^ text_[i].code);
    }
    if (differences != 0) return false;
    for (const Watch& variable : variables_) {
      if (!variable.is_current()) return false;
    }
    return (may_convert || !converts_) && destination_.is(destination, data) &&
           settings_ == core::settings_stamp();
  }

  void run() const { kernel_.run(); }

 private:
  std::vector<Entry> text_;
  std::vector<Watch> variables_;
  std::uint64_t settings_ = core::settings_stamp();
  bool converts_ = false;
  Kernel kernel_;
  Wrapped destination_;
};

struct Slot {
  std::unique_ptr<Repeat> repeat;
  std::uint64_t candidate = 0;
  std::int32_t sightings = 0;
  /// Doubles with each kernel, so that statements whose arrays keep moving lose little to them.
  std::int32_t patience = 4;
};

constexpr int slot_bits = 9;
constexpr std::int32_t most_patience = 1024;
using Slots = std::array<Slot, 1 << slot_bits>;

}  // namespace

bool try_repeat(const Layout& destination, std::byte* data, bool may_convert, const State& value) {
  const Text text = text_of(value);
  if (text.empty()) return false;
  std::uint64_t hash = reinterpret_cast<std::uintptr_t>(data);
  for (const Entry& entry : text) hash = std::rotl(hash, 7) + (entry.value ^ entry.code);
  Slot& slot = core::PerThread<Slots>::get()[hash * 0x9e3779b97f4a7c15 >> (64 - slot_bits)];

  try {
    if (slot.repeat && slot.repeat->is(destination, data, may_convert, text)) [[likely]] {
      slot.repeat->run();
      return true;
    }
    slot.sightings = std::exchange(slot.candidate, hash) == hash ? slot.sightings + 1 : 1;
    if (slot.sightings >= slot.patience) {
      slot.sightings = 0;
      slot.patience = std::min(2 * slot.patience, most_patience);
      slot.repeat = std::make_unique<Repeat>(destination, data, value, text);
    }
    return false;
  } catch (const Error&) {
    // Nothing was written. The usual way does what no kernel can, or words the error for Fortran.
    return false;
  }
}

}  // namespace onepass::fortran
