// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/task_outcome.hpp"
#include "icsim/platform/route.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// An operator would save these shares of its time with twice the memory bandwidth, with twice the FLOP/s,
/// and with half the fixed costs of its kernels.
struct OperatorGains {
  double memory_bandwidth = 0;
  double flops = 0;
  double kernels = 0;
};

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
  /// Only the TaskRunner of compat/ fills this in.
  std::vector<Bill::Item> bill;
  OperatorGains gains;
};

/// Walks back from the task that ended last, fills in the result's time, split and step, and gives the tasks
/// that it passed.
std::vector<TaskId> sum_critical_path(const Program& program, const std::vector<TaskRecord>& records,
                                      RunResult& result);

}  // namespace icsim
