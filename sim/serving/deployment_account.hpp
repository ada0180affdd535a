// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/deployment.hpp"

namespace icsim::serving {

/// Puts what a deployment has done into the result of its run.
class DeploymentAccount {
 public:
  explicit DeploymentAccount(Deployment& deployment) : deployment_(deployment) {}

  ServingResult result() const;
  /// Sums the steps' counters, and puts their stalls on the critical path through the deployment's stand-in
  /// tasks.
  void amend(std::vector<TaskRecord>& records);
  void add_counters(RunResult& result) const { totals_.add_to(result); }
  void add_timelines(std::map<DeviceId, GpuTimeline>& timelines);
  /// Adds the steps to the links' tracks. The run knows when each step ran but not what its links did within
  /// it, so a link's time is spread over the steps of its instance, in proportion to their communication.
  void add_tracks(Recording& recording) const;
  /// Gives what would shorten the mean instance's steps, from simulations of those that took the most time.
  std::vector<Relief> reliefs(const Events& events) const;

 private:
  std::vector<Span> track_of(ChannelId channel, const StepTotals::Link& link) const;

  Deployment& deployment_;
  StepTotals totals_;
  /// `users_` gives the first instance that used each channel. `profiles_` gives a summary of the track of
  /// each instance's first stage.
  std::unordered_map<ChannelId, std::size_t> users_;
  std::vector<std::vector<Span>> profiles_;
};

}  // namespace icsim::serving
