// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/instance_classes.hpp"
#include "icsim/serving/step_runner.hpp"
#include "icsim/serving/step_totals.hpp"

namespace icsim::serving {

/// The links and GPUs that events have left impaired, at the present time of a run.
struct Health {
  /// These are the last event of each such link, and the speed of each such GPU.
  std::map<std::size_t, LinkEvent> links;
  std::map<DeviceId, double> speeds;

  double speed_of(DeviceId gpu) const {
    const auto found = speeds.find(gpu);
    return found != speeds.end() ? found->second : 1;
  }
};

/// Where an instance stands in a run.
struct InstancePlace {
  const RunContext& context;
  const SideRuns& runs;
  const ServingPool& pool;
  std::span<const DeviceId> gpus;
  StandIns tasks;
  TrackBudget track_budget;
  /// The result is to say who delayed its steps.
  bool is_reported = false;
};

/// What an instance has done.
struct StepLog {
  /// Steps whose sizes are within a factor of two. The sums are over them all.
  struct LikeSteps {
    double count = 0;
    Seconds time;
    double batch = 0;
    double context = 0;
    /// This is the last stage's work in the first of them.
    StageWork example;
  };

  /// These are by whether the steps have prompts, and by the sizes of their batch and context.
  std::map<std::tuple<bool, int, int>, LikeSteps> like_steps;
  /// This is the sum over its stages.
  TimeSplit split;
  /// These are by stage.
  std::vector<SpanTrack> timelines;
  /// Its steps took this much longer because of each other traffic.
  std::map<std::string, Seconds> delays;
};

/// What the two ways of running an instance's steps have in common.
class InstanceSteps : public StepRunner {
 public:
  explicit InstanceSteps(const InstancePlace& at);

  virtual void follow(const Health& /*health*/) {}
  /// Adds what its steps did on the links.
  virtual void add_to(StepTotals& totals) = 0;
  /// Says why its present step cannot end, if that is so.
  virtual std::string obstacle() const { return {}; }
  const ServedModel& model() const { return *place.pool.model; }
  std::span<const DeviceId> gpus_of(std::size_t stage) const;

  const InstancePlace place;
  StepLog log;

 protected:
  Seconds now() const { return place.context.clock.now(); }
  /// The ranks wait for each other in every layer, so the slowest's attention is the stage's.
  void describe(std::size_t stage, const StepWork& step, StageWork& work) const;
  /// Notes that a stage has spent the time up to now on a step.
  void note_time(std::size_t stage, bool has_prompts, const TimeSplit& split);
  void note_step(std::size_t stage, const StepWork& step, const StageWork& work, Seconds time);

 private:
  /// Attention takes these times for a byte and for a FLOP.
  Roofline unit_times_;
};

}  // namespace icsim::serving
