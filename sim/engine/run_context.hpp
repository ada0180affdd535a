// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/cohorts.hpp"
#include "icsim/engine/live_routes.hpp"
#include "icsim/engine/task_record.hpp"

namespace icsim {

struct AllPairs;

/// What the executions of a run's tasks work with. All of it outlasts them.
struct RunContext {
  /// This is the healthy platform, which is what software plans for.
  const Platform& platform;
  const Program& program;
  const Conditions& conditions;
  Clock& clock;
  components::ComponentNetwork& network;
  LiveRoutes& routes;
  GpuSharing& sharing;
  Cohorts& cohorts;
  std::function<void(Seconds now)> on_progress;
  /// If it is not null, the program is this pattern, and the network's bundles are its classes.
  const AllPairs* pattern = nullptr;
  /// A dynamic workload's program shares the network of another. By task, these are that one's tasks that
  /// stand for it.
  std::span<const TaskId> stand_ins;

  TaskId in_network(TaskId task) const { return stand_ins.empty() ? task : stand_ins[task]; }
};

/// Where the time went that a task took for one cohort.
struct Execution {
  CohortId cohort = 0;
  /// Its `end` and `started_by` are the scheduler's to fill in.
  TaskRecord record;
  /// These are for the GPUs that the timeline shows.
  std::map<DeviceId, TimeSplit> by_gpu;
};

/// Is called once for each cohort that the task's own splits into.
using OnExecuted = std::function<void(Execution)>;

void execute_operator(const RunContext& context, TaskId task, CohortId cohort, OnExecuted on_end);
/// `salt` is as in Stream.
void execute_transfer(const RunContext& context, TaskId task, std::size_t salt, OnExecuted on_end);

}  // namespace icsim
