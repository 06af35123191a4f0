// The short way for small statements on dense arrays of one shape. Their plan is one run of an
// executable, whatever the size, so all that is left to do is to collect the pointers.
#pragma once

#include <array>
#include <cstdint>

#include "core/float_mode.hpp"
#include "engine/plan_cache.hpp"

namespace onepass::engine {

class FlatRun {
 public:
  static constexpr int most_streams = 48;

  FlatRun() = default;
  /// Empty unless the plan is one such run, at offset 0 of each operand.
  explicit FlatRun(const SharedPlan& plan, core::Config config);

  /// Whether it can do this many elements: threads may pay for more.
  bool takes(std::int64_t count) const { return count < limit_; }
  const SharedPlan& plan() const { return plan_; }

  /// `data` has each operand's, and room for one more pointer.
  void collect(std::byte** data, std::byte** pointers) const {
    data[constants_buffer_] = constants_;
    for (int i = 0; i < stream_count_; ++i)
      pointers[i] = data[places_[i].buffer] + places_[i].offset;
  }

  void run_at(std::byte* const* pointers, std::int64_t count) const {
    const core::FloatMode mode;
    if (executable_->scratch_bytes() == 0) {
      executable_->run(pointers, nullptr, 1, count, nullptr, false);
    } else {
      executable_->run(pointers, nullptr, 1, count,
                       core::Scratch(executable_->scratch_bytes()).data(), false);
    }
  }

 private:
  struct Place {
    std::uint16_t buffer;
    std::uint16_t offset;
  };

  std::int64_t limit_ = 0;
  const cpu::Executable* executable_ = nullptr;
  std::byte* constants_ = nullptr;
  int constants_buffer_ = 0;
  int stream_count_ = 0;
  std::array<Place, most_streams> places_{};
  SharedPlan plan_;
};

/// Makes the assignment if its structure has been remembered, and says whether it did.
bool try_flat(core::ArrayNode& destination, const core::Node& value);

/// Remembers a statement that has just been planned, if it is of that kind.
void remember_flat(const core::ArrayNode& destination, const core::Node& value,
                   const SharedPlan& plan, core::Config config);

}  // namespace onepass::engine
