// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/dynamic_workload.hpp"
#include "icsim/platform/tiers.hpp"
#include "icsim/serving/background_load.hpp"

namespace icsim::serving {

/// Traffic that a step meets on its links.
struct Traffic {
  /// This names it in the result.
  std::string name;
  std::vector<ChannelLoad> loads;
  /// It takes this long on links of its own.
  Seconds duration;
  /// Adds tasks that keep it going for some time. The steps of another instance have none, and are background
  /// load.
  std::function<void(Seconds, Program&)> write;
};

/// A part of a step, as it was simulated.
struct StepSample {
  /// It cannot end on the links as they are, for this reason.
  std::string obstacle;
  Seconds time;
  /// The links of each tier send for this long together.
  std::map<Tier, Seconds> busy;
  /// The `task` of its channels' stalls is a place in its `operations`.
  RunResult run;
};

/// Simulates parts of steps, each on a clock and a network of its own, while the run that needs them waits.
class SideRuns {
 public:
  /// With `estimates`, times come from closed forms, and nothing is known of the links.
  SideRuns(const Platform& on, Router& routes, Conditions under, const RunSettings& settings, bool estimates);

  StepSample run(const Program& program, const Events& events, Account account = Account::links) const;
  /// The program would take `alone` without that traffic. The result has only its own stalls.
  StepSample run_beside(const Program& program, const Events& events, std::span<const Traffic* const> traffic,
                        Seconds alone) const;
  /// Gives the busy time of each channel that a program uses on healthy links, by the cheapest fidelity.
  RunResult survey(const Program& program) const;
  OperatorTime time_of(const Compute& compute, DeviceId gpu) const;

  const Platform& platform;
  Router& router;
  Conditions conditions;
  /// It is null under the ideal stack.
  const Costs* costs;
  const bool is_estimate;

 private:
  StepSample run(DynamicWorkload& dynamic_workload, const Program& program, const Events& events,
                 Account account, const RunSettings& settings) const;

  RunSettings settings_;
};

}  // namespace icsim::serving
