// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/instance_classes.hpp"
#include "icsim/serving/step_runner.hpp"
#include "icsim/serving/step_totals.hpp"

namespace icsim::serving {

/// This lists the links and GPUs that events have left impaired at the present time of a run.
struct Health {
  /// These hold the last event of each impaired link, and the speed of each such GPU.
  std::map<std::size_t, LinkEvent> links;
  std::map<DeviceId, double> speeds;

  double speed_of(DeviceId gpu) const {
    const auto found = speeds.find(gpu);
    return found != speeds.end() ? found->second : 1;
  }
};

/// This says where an instance stands in a run: its pool, its GPUs and its stand-in tasks.
struct InstancePlace {
  const RunContext& context;
  const SideRuns& runs;
  const ServingPool& pool;
  std::span<const DeviceId> gpus;
  StandIns tasks;
  TrackBudget track_budget;
  /// If this is set, the result must say what delayed the instance's steps.
  bool is_reported = false;
};

/// A step log records what an instance has done.
struct StepLog {
  /// This sums the steps whose sizes are within a factor of two of each other.
  struct LikeSteps {
    double count = 0;
    Seconds time;
    double batch = 0;
    double context = 0;
    /// This is the last stage's work in the first of those steps.
    StageWork example;
  };

  /// These are keyed by whether the steps have prompts, and by the bit widths of their batch and context.
  std::map<std::tuple<bool, int, int>, LikeSteps> like_steps;
  /// This is the sum over the instance's stages.
  TimeSplit split;
  /// There is one track for each stage.
  std::vector<SpanTrack> timelines;
  /// The steps took this much longer because of each kind of other traffic.
  std::map<std::string, Seconds> delays;
};

/// Holds what the two ways of running an instance's steps, LiveSteps and RememberedSteps, have in common.
class InstanceSteps : public StepRunner {
 public:
  explicit InstanceSteps(const InstancePlace& at);

  virtual void follow(const Health& /*health*/) {}
  /// Adds what the instance's steps did on the links.
  virtual void add_to(StepTotals& totals) = 0;
  /// Gives the reason why the present step cannot end. It is empty if the step can.
  virtual std::string obstacle() const { return {}; }
  const ServedModel& model() const { return *place.pool.model; }
  std::span<const DeviceId> gpus_of(std::size_t stage) const;

  const InstancePlace place;
  StepLog log;

 protected:
  Seconds now() const { return place.context.clock.now(); }
  /// Works out a stage's work in a step. The ranks wait for each other in every layer, so the slowest rank's
  /// attention counts for the stage.
  void describe(std::size_t stage, const StepWork& step, StageWork& work) const;
  /// Notes that a stage has spent the time up to now on a step.
  void note_time(std::size_t stage, bool has_prompts, const TimeSplit& split);
  void note_step(std::size_t stage, const StepWork& step, const StageWork& work, Seconds time);

 private:
  /// Attention takes these times for a byte and for a FLOP.
  Roofline unit_times_;
};

}  // namespace icsim::serving
