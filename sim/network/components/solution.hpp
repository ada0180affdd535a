// This header is internal: it may change in any release.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "icsim/network/channel_numbers.hpp"
#include "icsim/network/network.hpp"
#include "icsim/network/track_recorder.hpp"

namespace icsim::components {

/// A solution describes what a component does when nothing else is on its links, from its first start at time
/// 0. Channels and tasks are numbered within the component, so that like components can share one solution.
struct Solution {
  struct Arrival {
    Seconds time;
    Delivery delivery;
  };

  /// There is one arrival for each stream.
  std::vector<Arrival> arrivals;
  std::vector<ChannelUse> channels;
  /// From this time on, the links behave as if they had been idle.
  Seconds quiet;
  std::int64_t packet_hops = 0;
  /// This says why the solution may differ from `--exact`. It is empty if it should not differ.
  std::string approximate;
  /// Packets gave the solution, so its numbers stand for single channels and not for whole bundles.
  bool is_by_packets = false;
  /// These are the timelines of the channels. The pointer is null in a run that records no timeline.
  std::shared_ptr<Drawings> drawings;

  Seconds last_arrival() const { return std::ranges::max(arrivals, {}, &Arrival::time).time; }
};

/// This ties a solution to the platform's channels and the program's tasks that its numbers stand for.
struct PlacedSolution {
  std::shared_ptr<const Solution> solution;
  std::vector<ChannelId> channels;
  std::vector<TaskId> tasks;

  Solution::Arrival arrival(std::size_t stream) const {
    Solution::Arrival placed = solution->arrivals[stream];
    for (std::size_t* id : {&placed.delivery.foreign_root, &placed.delivery.stalled_link}) {
      if (*id != no_index) *id = first_channel_of(translate(channels, *id));
    }
    return placed;
  }
};

}  // namespace icsim::components
