#pragma once

#include <optional>
#include <vector>

#include "icsim/program/capacity_plan.hpp"
#include "icsim/study/trial_runner.hpp"

namespace icsim {

/// A scenario's `plan` map.
struct PlanSetup {
  struct Site {
    /// To the scenario.
    Changes changes;
    /// Of a GPU for an hour.
    std::optional<double> price;
  };

  Goal goal = Goal::gpu_seconds;
  std::vector<Site> sites;
  std::optional<double> price;
  std::optional<Watts> power_budget;
  /// Empty for all.
  std::vector<Node> layouts;
  std::size_t shortlist = 8;
  std::optional<double> error;
  enum class Disaggregate { either, never, always };
  Disaggregate disaggregate = Disaggregate::either;
};

/// `map` may be null.
PlanSetup read_plan_setup(const Node* map);

}  // namespace icsim
