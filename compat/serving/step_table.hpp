#pragma once

#include <vector>

#include "icsim/program/serving.hpp"

namespace icsim {

/// The times of simulated steps on a grid of batches and contexts, and of any step between them.
class StepTable {
 public:
  /// The steps to simulate for these requests, on any number of instances.
  static std::vector<ServingResult::Step> grid_for(const Serving& serving);

  /// `steps` are those of `grid_for`, with their times.
  explicit StepTable(std::vector<ServingResult::Step> steps);

  /// Adds `taken` such steps to the weights of the simulated ones around it.
  Seconds time(bool is_prefill, double batch, double context, double taken = 0);
  const std::vector<ServingResult::Step>& steps() const { return steps_; }

 private:
  struct Axes {
    std::size_t first = 0;
    std::vector<double> batches;
    std::vector<double> contexts;
  };

  std::vector<ServingResult::Step> steps_;
  /// Of decode and of prefill.
  std::array<Axes, 2> axes_;
};

}  // namespace icsim
