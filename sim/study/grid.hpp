#pragma once

#include "icsim/study/trial_runner.hpp"

namespace icsim {

/// A Grid holds the keys that a sweep varies, and every combination of their values.
class Grid {
 public:
  /// Takes its axes from the scenario's `sweep` map, from `varied`, and from a collective's list of sizes. It
  /// skips an axis of the map that one of the runner's common changes pins.
  Grid(const ScenarioFile& file, const TrialRunner& runner, const Changes& varied);

  std::vector<SweepAxis> axes() const;
  /// Gives for each point an index into each axis.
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
