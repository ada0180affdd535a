#pragma once

#include "icsim/study/trial_runner.hpp"

namespace icsim {

/// The keys that a sweep varies, and every combination of their values.
class Grid {
 public:
  /// The axes of the scenario's `sweep` map that no common change pins, those of `varied`, and a collective's
  /// list of sizes.
  Grid(const ScenarioFile& file, const TrialRunner& runner, const Changes& varied);

  std::vector<SweepAxis> axes() const;
  /// For each point, an index into each axis.
  std::vector<std::vector<std::size_t>> places() const;
  Changes changes_at(const std::vector<std::size_t>& place) const;

 private:
  struct Axis {
    std::string key;
    std::vector<Node> values;
  };

  void add(const std::string& key, const Node& values);

  std::vector<Axis> axes_;
};

}  // namespace icsim
