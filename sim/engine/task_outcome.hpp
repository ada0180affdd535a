#pragma once

#include <functional>
#include <vector>

#include "icsim/program/timeline.hpp"
#include "icsim/software/collective_costs.hpp"

namespace icsim {

/// A harm is the most time that one of a task's messages lost to congestion off its own route.
struct Harm {
  std::size_t root = no_index;
  Seconds lost;
  /// In a collective, these are the ranks of that message.
  std::size_t from = 0;
  std::size_t to = 0;

  void note(std::size_t foreign_root, const TimeSplit& split, std::size_t sender = 0,
            std::size_t receiver = 0) {
    if (foreign_root != no_index && split[Activity::stall] > lost)
      *this = {foreign_root, split[Activity::stall], sender, receiver};
  }
};

/// An outcome says where a task's time went.
struct TaskOutcome {
  /// This is the time of whatever ended last.
  TimeSplit critical;
  /// This has an entry for each device that took part.
  std::vector<TimeSplit> by_device;
  Harm harm;
  /// Only a collective under a real stack has these costs.
  std::vector<CollectiveCosts::Item> bill;

  /// Adds time that all devices spend alike.
  void add_for_all(const TimeSplit& split) {
    critical += split;
    for (TimeSplit& own : by_device) own += split;
  }
};

using OnTaskEnd = std::function<void(const TaskOutcome&)>;

}  // namespace icsim
