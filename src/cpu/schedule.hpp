// Ordering a program's instructions for the CPU.
#pragma once

#include <vector>

#include "cpu/kernels/table.hpp"
#include "plan/plan.hpp"

namespace onepass::cpu {

/// Everything that an executable depends on: no size, address or scalar value.
struct Recipe {
  plan::Program program;
  /// For each input, whether it is one value for each row.
  std::vector<bool> single;
  /// For each result, the reduction whose first step a compiled loop may take; else `copy`.
  std::vector<Op> folds;
  Target target;
  bool jit;

  bool operator==(const Recipe&) const = default;
  std::size_t hash() const;
};

struct Schedule {
  /// Each result is an instruction of its own, which nothing else uses.
  plan::Program program;
  /// Instructions from `first` up to `last`: one compiled loop, or one tile kernel.
  struct Stage {
    int first;
    int last;
    bool compiled;
  };
  std::vector<Stage> stages;
};

/// Keeps few values alive, and gathers cheap instructions into few compiled loops.
Schedule make_schedule(const Recipe& recipe);

/// Whether the whole program would be one compiled loop.
bool is_one_loop(const plan::Program& program, Target target, bool jit);

/// The tile kernel for an instruction; null where it has no form for those single inputs.
TileKernel find_kernel(const plan::Instruction& instruction, const Recipe& recipe);

}  // namespace onepass::cpu
