#pragma once

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Gives the most that can flow one way from the first half of the GPUs to the second. With several nodes the
/// cut lies between two nodes, and on a torus it is the narrowest cut. Paths through CPUs count only if there
/// are no others.
Rate bisection_bandwidth(const Platform& platform);

/// A Taper compares a switch's links towards the GPUs (down) with its links away from them (up). Rates are
/// for one direction.
struct Taper {
  std::vector<DeviceId> switches;
  Rate down;
  Rate up;
  std::size_t down_links = 0;
  /// The links up lead to other switches. This is false if they lead to a CPU.
  bool is_between_switches = false;

  double oversubscription() const { return down / up; }
};
/// Gives the tapers of the switches that have links up. Like switches share one entry.
std::vector<Taper> tapers(const Platform& platform);
/// Gives the largest oversubscription of the tapers between switches, and at least 1.
double oversubscription(const std::vector<Taper>& all);

}  // namespace icsim
