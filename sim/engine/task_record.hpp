// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/task_outcome.hpp"
#include "icsim/platform/route.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

struct TaskRecord {
  Seconds end;
  TimeSplit split;
  /// The task whose end let this one start.
  std::size_t started_by = no_index;
  /// Of an operator.
  Limit::Kind limit = Limit::Kind::none;
  Harm harm;
  /// Of a transfer.
  const Route* route = nullptr;
};

/// Walks back from the task that ended last, and fills in the result's time, split, step and limit.
/// The result's channels must be in already.
void trace_critical_path(const Program& program, const std::vector<TaskRecord>& records, RunResult& result);

}  // namespace icsim
