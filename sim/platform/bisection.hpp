#pragma once

#include "icsim/platform/platform.hpp"

namespace icsim {

/// One way, between the first half of the GPUs and the second: at a node's edge if there are several nodes,
/// and across a torus' narrowest cut. It counts paths through CPUs only if there are no others.
Rate bisection_bandwidth(const Platform& platform);

/// A switch's links of one type, towards the GPUs and away from them. Rates are for one direction.
struct Taper {
  std::vector<DeviceId> switches;
  Rate down;
  Rate up;
  std::size_t down_links = 0;
  /// Not if they lead to a CPU.
  bool is_between_switches = false;

  double oversubscription() const { return down / up; }
};
/// Like switches are one entry.
std::vector<Taper> tapers(const Platform& platform);
/// The worst taper between switches, and at least 1.
double oversubscription(const std::vector<Taper>& all);

}  // namespace icsim
