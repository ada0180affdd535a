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
  /// For each figure's key, these generations had measurements that depend on it. The figure is assumed for
  /// the others.
  std::map<std::string, std::set<Generation>> measured;
  std::size_t parameters = 0;

  /// Gives the sample with the times that these figures predict.
  Sample reprice(Sample sample) const;
  /// Gives the text of stacks/fitted.yaml.
  std::string to_yaml() const;
};

std::string yaml_section(std::string_view name, const std::vector<Figure>& figures,
                         const std::function<bool(const Figure&)>& is_assumed = {});

/// Fits the stacks' figures to the samples. It starts from round guesses, so that the result does not depend
/// on the bundled figures.
FittedCosts fit_costs(const std::vector<Sample>& samples);

}  // namespace icsim::fit
