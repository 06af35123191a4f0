#include "cpu/kernels/table.hpp"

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

// Highway's own detection is in its shared library, which calibrates a timer for milliseconds when
// it loads. Only its headers are used.
Target best_target() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return Target::baseline;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? Target::avx512 : Target::avx2;
#else
  return Target::baseline;
#endif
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
    add_scan_kernels(target, table);
    add_pixel_kernels(target, table);
    add_product_kernels(target, table);
    ready = true;
  }
  return table;
}

}  // namespace onepass::cpu
