// Process-wide settings. None of them but the instruction set changes a result's bits.
#pragma once

#include <string>
#include <vector>

#include "onepass/error.hpp"

namespace onepass {

/// The most threads that one call uses, the caller's included. 0 restores the default:
/// `ONEPASS_NUM_THREADS`, else `OMP_NUM_THREADS`, else what the affinity mask and the CPU quota
/// allow, shared among the node's MPI ranks.
ONEPASS_API void set_num_threads(int count);
ONEPASS_API int num_threads();

/// The instruction sets that this machine can run, best last: from `baseline`, `avx2`, `avx512`
/// and `neon`.
ONEPASS_API std::vector<std::string> cpu_targets();
/// The one in use.
ONEPASS_API std::string cpu_target();
/// Caps the instruction set, as `ONEPASS_CPU_TARGET` does. Existing kernels keep theirs.
ONEPASS_API void set_cpu_target(const std::string& name);

/// Turns compiled loops on or off, as `ONEPASS_JIT` does.
ONEPASS_API void set_jit(bool enabled);

/// Makes a NaN or an infinity in a result an error, as `ONEPASS_CHECK=1` does. For debugging.
ONEPASS_API void set_check(bool enabled);

}  // namespace onepass
