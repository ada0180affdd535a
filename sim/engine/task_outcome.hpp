#pragma once

#include <functional>
#include <vector>

#include "icsim/program/timeline.hpp"

namespace icsim {

/// The most time that one of a task's messages lost to congestion off its own route.
struct Harm {
  std::size_t root = no_index;
  Seconds lost;

  void note(std::size_t foreign_root, const TimeSplit& split) {
    if (foreign_root != no_index && split[Activity::stall] > lost)
      *this = {foreign_root, split[Activity::stall]};
  }
};

/// Where a task's time went.
struct TaskOutcome {
  /// For whatever ended last.
  TimeSplit critical;
  /// For each device that took part.
  std::vector<TimeSplit> by_device;
  Harm harm;
};

using OnTaskEnd = std::function<void(const TaskOutcome&)>;

}  // namespace icsim
