#pragma once

#include <cstdint>

namespace onepass::cpu {

/// An instruction set that kernels are built for. On Arm the baseline is NEON.
enum class Target : std::uint8_t { baseline, avx2, avx512 };

inline constexpr int target_count = 3;

const char* name_of(Target target);

/// The best one that this machine runs.
Target best_target();

}  // namespace onepass::cpu
