// This header is internal: it may change in any release.
#pragma once

#include <list>

#include "icsim/serving/instance_steps.hpp"

namespace icsim::serving {

/// Runs every step as tasks on the run's own GPUs and network, so it omits nothing that the engine models. It
/// suits a few thousand steps, and is the reference for RememberedSteps.
class LiveSteps final : public InstanceSteps {
 public:
  using InstanceSteps::InstanceSteps;

  void run(std::size_t stage, const StepWork& work, OnEnd on_end) override;
  void send(std::size_t stage, const StepWork& work, OnEnd on_end) override;
  void abandon() override { ++failures_; }
  void add_to(StepTotals& totals) override { totals.add(totals_, {}, 1); }

 private:
  /// An inner run is a step's program that runs inside the main program's run.
  struct InnerRun {
    InnerRun(const RunContext& outer, Program written, const StandIns& tasks);

    Program program;
    std::vector<TaskId> stand_ins;
    Cohorts cohorts;
    RunContext context;
    Scheduler scheduler;
    bool has_ended = false;
  };

  void start(Program program, std::function<void(const TimeSplit&)> on_end);
  TimeSplit finish(InnerRun& run);

  std::list<InnerRun> runs_;
  std::size_t failures_ = 0;
  /// The network counts the bytes and the stalls, so these totals hold only the stalls' costs.
  StepTotals totals_;
};

}  // namespace icsim::serving
