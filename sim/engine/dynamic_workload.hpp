// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/engine.hpp"
#include "icsim/engine/scheduler.hpp"
#include "icsim/program/recording.hpp"

namespace icsim {

/// A *dynamic workload* is work that cannot be written down before a run, because it depends on how the run
/// goes, as serving does. It shares the run's clock, network and GPUs, and some tasks of the program stand in
/// for it in the result. The run calls these functions in the order in which they are listed.
class DynamicWorkload {
 public:
  DynamicWorkload() = default;
  DynamicWorkload(const DynamicWorkload&) = delete;
  DynamicWorkload& operator=(const DynamicWorkload&) = delete;
  virtual ~DynamicWorkload() = default;

  virtual void join(const RunContext& /*context*/, Scheduler& /*scheduler*/) {}
  /// The run calls this if nothing more can happen and a task has not ended. The workload must then end the
  /// tasks that it took over.
  virtual void give_up() {}
  virtual void amend(std::vector<TaskRecord>& /*records*/) {}
  /// Adds the traffic that the workload moved outside the run's network to the channels' and the engine's
  /// counters.
  virtual void add_counters(RunResult& /*result*/) {}
  virtual void add_timelines(std::map<DeviceId, GpuTimeline>& /*timelines*/) {}
  virtual void add_tracks(Recording& /*recording*/) {}
};

/// This says how much of a result is worked out. A run that only serves for comparison needs `times_only`.
/// One that is added to others needs `links`, which has no reliefs but keeps the channels' stalls by task.
enum class Account : std::uint8_t { times_only, links, whole };

/// Runs a program together with a dynamic workload, and does not work out the textbook's time. The `flow`
/// fidelity needs SimGrid's clock.
RunResult run_with_dynamic_workload(DynamicWorkload& dynamic_workload, Clock& clock, const Platform& platform,
                                    Router& router, const Program& program, const Conditions& conditions,
                                    const RunSettings& settings, Account account);

/// Starts SimGrid, which a process can do only once.
Clock& fresh_simgrid_clock();

}  // namespace icsim
