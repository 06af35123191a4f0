#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cpu/pass.hpp"
#include "plan/statement.hpp"

namespace onepass::cpu {

/// A plan, prepared for the CPU. Any number of threads may run it at once.
class PreparedPlan {
 public:
  /// With a `window`, the last pass of a divisible plan covers only those extents.
  PreparedPlan(std::shared_ptr<const plan::Plan> plan, const Options& options,
               const Shape* window = nullptr);

  const plan::Plan& plan() const { return *plan_; }
  const std::shared_ptr<const plan::Plan>& shared_plan() const { return plan_; }

  /// All memory is obtained and all indices are checked before any destination is written.
  /// `start` is where a window starts.
  void run(std::span<const plan::Operand> operands, const Dims* start = nullptr) const;

  /// The pass, if the plan has no other; else null.
  const PreparedPass* only_pass() const { return passes_.size() == 1 ? passes_[0].get() : nullptr; }
  /// The executable, if the plan is one run of it over adjacent elements; else null.
  const Executable* flat_executable() const;

  std::string describe() const;

 private:
  /// Null for a pass without elements.
  using Passes = std::vector<std::unique_ptr<PreparedPass>>;

  void prepare_bands(const Options& options);
  void run_bands(std::byte* const* buffers, std::byte* scratch) const;

  std::shared_ptr<const plan::Plan> plan_;
  Options options_;
  Passes passes_;
  std::int64_t table_bytes_ = 0;
  std::int64_t scratch_bytes_ = 0;

  // Where the passes can take the first axis in bands that stay in the cache, `passes_` are for a
  // whole band and these are for the last.
  Passes last_band_;
  std::int64_t band_ = 0;
  std::int64_t band_count_ = 0;
  int band_threads_ = 1;
};

}  // namespace onepass::cpu
