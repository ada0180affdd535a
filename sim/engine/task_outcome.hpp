#pragma once

#include <functional>
#include <vector>

#include "icsim/program/timeline.hpp"

namespace icsim {

/// Where a task's time went.
struct TaskOutcome {
  /// For whatever ended last.
  TimeSplit critical;
  /// For each device that took part.
  std::vector<TimeSplit> by_device;
};

using OnTaskEnd = std::function<void(const TaskOutcome&)>;

}  // namespace icsim
