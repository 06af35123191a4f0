#include "cpu/kernels/table.hpp"

#include "cpu/kernels/highway.hpp"

#include <hwy/targets.h>

#include <array>
#include <atomic>

#include "core/global_lock.hpp"

namespace onepass::cpu {

const char* name_of(Target target) {
#if defined(__aarch64__)
  constexpr const char* baseline = "neon";
#else
  constexpr const char* baseline = "baseline";
#endif
  return std::array{baseline, "avx2", "avx512"}[static_cast<int>(target)];
}

Target best_target() {
  static const std::int64_t supported = hwy::SupportedTargets();
  if ((supported & HWY_AVX3) != 0) return Target::avx512;
  return (supported & HWY_AVX2) != 0 ? Target::avx2 : Target::baseline;
}

const KernelTable& kernels_for(Target target) {
  static constinit KernelTable tables[target_count];
  static constinit std::atomic<bool> filled[target_count];
  KernelTable& table = tables[static_cast<int>(target)];
  std::atomic<bool>& ready = filled[static_cast<int>(target)];
  if (ready) return table;
  const auto lock = core::global_lock();
  if (!ready) {
    add_arithmetic_kernels(target, table);
    add_vector_maths_kernels(target, table);
    add_cast_kernels(target, table);
    add_copy_kernels(target, table);
    add_fold_kernels(target, table);
    ready = true;
  }
  return table;
}

}  // namespace onepass::cpu
