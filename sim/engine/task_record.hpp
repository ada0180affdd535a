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
  /// The end of this task let the recorded one start.
  std::size_t started_by = no_index;
  /// Only an operator, or a host's launching, has a limit.
  Limit::Kind limit = Limit::Kind::none;
  Harm harm;
  /// Only a transfer has a route.
  const Route* route = nullptr;
  /// Only the TaskRunner of compat/ fills this in.
  std::vector<CollectiveCosts::Item> bill;
  OperatorGains gains;
  /// The stalls of `split` were suffered on these links.
  std::vector<ChannelTime> stalled_links;

  /// Adds the time of an earlier part of the same task.
  void take_in(const TaskRecord& earlier) {
    split += earlier.split;
    if (earlier.harm.lost > harm.lost) harm = earlier.harm;
    for (const auto& [link, time] : earlier.stalled_links) add_time(stalled_links, link, time);
  }
};

/// Gives how long a task waited for communication that ran beside its stage, or that was on its way from
/// another.
Seconds wait_for_communication(const Program& program, const std::vector<TaskRecord>& records,
                               const Task& task);

/// Walks back from the task that ended last, fills in the result's time, split and step, and gives the tasks
/// that it passed.
std::vector<TaskId> sum_critical_path(const Program& program, const std::vector<TaskRecord>& records,
                                      RunResult& result);

}  // namespace icsim
