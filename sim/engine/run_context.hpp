// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/cohorts.hpp"
#include "icsim/engine/live_routes.hpp"
#include "icsim/engine/task_record.hpp"

namespace icsim {

struct AllPairs;

/// The context holds what the executions of a run's tasks work with. All of it outlasts them.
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
  /// Unless this is null, the program is this pattern, and the network's bundles are its classes.
  const AllPairs* pattern = nullptr;
  /// A dynamic workload runs programs of its own in the main program's network. For each task of such a
  /// program, this gives the main program's task that stands in for it.
  std::span<const TaskId> stand_ins;

  TaskId in_network(TaskId task) const { return stand_ins.empty() ? task : stand_ins[task]; }
};

/// An execution says where the time went that a task took for one cohort.
struct Execution {
  CohortId cohort = 0;
  /// The scheduler fills in the record's `end` and `started_by`.
  TaskRecord record;
  /// This covers only the GPUs that the timeline shows.
  std::map<DeviceId, TimeSplit> by_gpu;
};

/// A task's cohort may split while it runs. This is called once for each cohort that results.
using OnExecuted = std::function<void(Execution)>;

void execute_operator(const RunContext& context, TaskId task, CohortId cohort, OnExecuted on_end);
/// Runs a raw transfer. `salt` becomes Stream::salt.
void execute_transfer(const RunContext& context, TaskId task, std::size_t salt, OnExecuted on_end);

}  // namespace icsim
