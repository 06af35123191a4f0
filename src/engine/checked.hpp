#pragma once

#include "engine/config.hpp"
#include "plan/statement.hpp"

namespace onepass::engine {

/// Carries a statement out through temporaries, for `ONEPASS_CHECK`. A NaN or an infinity in a
/// result is an error that shows the expression and the index, and nothing is written.
void run_checked(const plan::Statement& statement, std::span<const plan::Output> outputs,
                 core::Config config);

}  // namespace onepass::engine
