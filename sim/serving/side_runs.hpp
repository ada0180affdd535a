// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/dynamic_workload.hpp"
#include "icsim/platform/tiers.hpp"
#include "icsim/serving/background_load.hpp"

namespace icsim::serving {

/// This describes other traffic that a step meets on its links.
struct Traffic {
  /// The result calls the traffic by this name.
  std::string name;
  std::vector<ChannelLoad> loads;
  /// The traffic takes this long on links of its own.
  Seconds duration;
  /// This adds tasks to a program that keep the traffic going for some time. It is empty for the steps of
  /// another instance, which are sent as a background load instead.
  std::function<void(Seconds, Program&)> write;
};

/// A sample is a part of a step, as it was simulated.
struct StepSample {
  /// Unless this is empty, it says why the part cannot end on the links as they are.
  std::string obstacle;
  Seconds time;
  /// This sums the sending time of the links of each tier.
  std::map<Tier, Seconds> busy;
  /// In this result, the `task` of a channel's stalls is an index into `operations`.
  RunResult run;
};

/// Simulates parts of steps in *side runs*. Each has a clock and a network of its own, and the run that needs
/// it waits meanwhile.
class SideRuns {
 public:
  /// With `estimates`, times come from closed forms, and nothing is known of the links.
  SideRuns(const Platform& on, Router& routes, Conditions under, const RunSettings& settings, bool estimates);

  StepSample run(const Program& program, const Events& events, Account account = Account::links) const;
  /// Simulates a program beside other traffic, without which it would take `alone`. The result has only the
  /// program's own stalls.
  StepSample run_beside(const Program& program, const Events& events, std::span<const Traffic* const> traffic,
                        Seconds alone) const;
  /// Gives the busy time of each channel that a program uses on healthy links, by the cheapest fidelity.
  RunResult survey(const Program& program) const;
  OperatorTime time_of(const Compute& compute, DeviceId gpu) const;

  const Platform& platform;
  Router& router;
  Conditions conditions;
  /// This is null under the ideal stack.
  const Costs* costs;
  const bool is_estimate;

 private:
  StepSample run(DynamicWorkload& dynamic_workload, const Program& program, const Events& events,
                 Account account, const RunSettings& settings) const;

  RunSettings settings_;
};

}  // namespace icsim::serving
