// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/engine.hpp"
#include "icsim/engine/scheduler.hpp"
#include "icsim/program/recording.hpp"

namespace icsim {

/// A *dynamic workload* is work that cannot be written down before a run, because it depends on how the run
/// goes. It shares the run's clock, network and GPUs, and some tasks of the program stand for it in the
/// result. The run calls these functions in the order in which they are listed.
class DynamicWorkload {
 public:
  DynamicWorkload() = default;
  DynamicWorkload(const DynamicWorkload&) = delete;
  DynamicWorkload& operator=(const DynamicWorkload&) = delete;
  virtual ~DynamicWorkload() = default;

  virtual void join(const RunContext& /*context*/, Scheduler& /*scheduler*/) {}
  /// Nothing more can happen, and a task has not ended. The dynamic workload ends those that it took.
  virtual void give_up() {}
  virtual void amend(std::vector<TaskRecord>& /*records*/) {}
  /// Adds what it has moved outside the run's network to the channels and the engine's counts.
  virtual void add_counters(RunResult& /*result*/) {}
  virtual void add_timelines(std::map<DeviceId, GpuTimeline>& /*timelines*/) {}
  virtual void add_tracks(Recording& /*recording*/) {}
};

/// A run that only serves for comparison needs no account of its links. One that is added to others needs no
/// reliefs, but keeps its channels' stalls by task.
enum class Account : std::uint8_t { times_only, links, whole };

/// Runs a program without the textbook's time. The `flow` fidelity needs SimGrid's clock.
RunResult run_with_dynamic_workload(DynamicWorkload& dynamic_workload, Clock& clock, const Platform& platform,
                                    Router& router, const Program& program, const Conditions& conditions,
                                    const RunSettings& settings, Account account);

/// Starts SimGrid, which a process can do only once.
Clock& fresh_simgrid_clock();

}  // namespace icsim
