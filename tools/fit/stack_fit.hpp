#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fit/collection.hpp"

namespace icsim::fit {

struct FittedCosts {
  std::map<Generation, Costs> by_generation;
  /// By key, these generations had measurements that depend on the figure. The others' are assumed.
  std::map<std::string, std::set<Generation>> measured;
  std::size_t parameters = 0;

  /// The sample with the times that these figures give.
  Sample reprice(Sample sample) const;
  /// The text of stacks/fitted.yaml.
  std::string to_yaml() const;
};

std::string yaml_section(std::string_view name, const std::vector<Figure>& figures,
                         const std::function<bool(const Figure&)>& is_assumed = {});

/// Starts from round guesses, so that the result does not depend on the bundled figures.
FittedCosts fit_costs(const std::vector<Sample>& samples);

}  // namespace icsim::fit
