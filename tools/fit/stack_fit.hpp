#pragma once

#include <map>
#include <string>
#include <vector>

#include "fit/collection.hpp"

namespace icsim::fit {

struct FittedCosts {
  /// What the generations' own figures scatter around, and all that they share.
  Costs common;
  std::map<Generation, Costs> by_generation;

  /// The sample with the times that these figures give.
  Sample reprice(Sample sample) const;
  /// The text of stacks/fitted.yaml.
  std::string to_yaml() const;
};

std::string yaml_section(std::string_view name, const std::vector<Figure>& figures);

/// Starts from round guesses, so that the result does not depend on the bundled figures.
FittedCosts fit_costs(const std::vector<Sample>& samples);

}  // namespace icsim::fit
