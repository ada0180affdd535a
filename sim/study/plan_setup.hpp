#pragma once

#include <optional>
#include <vector>

#include "icsim/program/capacity_plan.hpp"
#include "icsim/study/trial_runner.hpp"

namespace icsim {

/// A PlanSetup holds the keys of a scenario's `plan` map.
struct PlanSetup {
  struct Site {
    /// These changes put the scenario on this site's platform.
    Changes changes;
    /// This is the price of one GPU for an hour.
    std::optional<double> price;
  };

  Goal goal = Goal::gpu_seconds;
  std::vector<Site> sites;
  std::optional<double> price;
  std::optional<Watts> power_budget;
  /// These are the layouts to try. An empty list stands for all valid ones.
  std::vector<Node> layouts;
  std::size_t shortlist = 8;
  std::optional<double> error;
  enum class Disaggregate { either, never, always };
  Disaggregate disaggregate = Disaggregate::either;
};

/// Reads a `plan` map. If `map` is null, it gives the defaults.
PlanSetup read_plan_setup(const Node* map);

}  // namespace icsim
