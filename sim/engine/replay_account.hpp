// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/reliefs.hpp"

namespace icsim {

/// Says where the time of each trace in the program went. The result's parts must have been filled in.
void account_for_replays(const Program& program, const std::vector<TaskRecord>& records, RunResult& result);

/// Gives what would shorten the program's traces: faster kernels, a faster host, or the loss of a straggler.
std::vector<Relief> replay_reliefs(const FinishedRun& run);

}  // namespace icsim
