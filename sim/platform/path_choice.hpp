#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

enum class SoftwareCost { none, paid };

/// How a message picks among the routes of a pair, such as NVLink and PCIe. With neither field it takes the
/// one that moves it soonest by latency and nominal rate: software cannot see buffers.
struct PathPolicy {
  /// The type of link to leave on, where the pair has such a route.
  std::string forced;
  /// Smaller messages take the route of the lowest rate, and the rest that of the highest.
  std::optional<Bytes> threshold;

  const Route& choose(const Platform& platform, const std::vector<Route>& routes, Bytes size,
                      SoftwareCost software) const;
};

/// Reads the `path` key of a scenario.
PathPolicy read_path_policy(const Node& node, const Platform& platform);

const std::string& exit_type(const Platform& platform, const Route& route);

struct PathCrossover {
  std::string fast;
  std::string slow;
  /// Below this the slow route is the cheaper; 0 if it never is.
  double bytes = 0;
  Seconds time;
};
/// Between a pair's route of the highest rate and the other that starts soonest. Nothing for a single route.
std::optional<PathCrossover> path_crossover(const Platform& platform, const std::vector<Route>& routes,
                                            SoftwareCost software);

}  // namespace icsim
