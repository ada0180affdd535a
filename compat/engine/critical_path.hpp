#pragma once

#include "icsim/engine/task_runner.hpp"

namespace icsim {

/// Walks back from the task that ended last, and fills in the result's time, split, step and limit.
/// The result's channels must be in already.
void trace_critical_path(const Program& program, const std::vector<TaskRecord>& records, RunResult& result);

}  // namespace icsim
