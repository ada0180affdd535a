#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

enum class SoftwareCost { none, paid };

/// A PathPolicy models how software picks among the routes of a pair of devices, such as NVLink and PCIe. If
/// neither field is set, a message takes the route with the least
///
///     latency + software overhead (if it is paid) + size / nominal rate
///
/// The choice ignores buffers and other traffic, since software cannot see them. A GPU that names its product
/// prefers a direct link to a nominally faster way through a CPU.
struct PathPolicy {
  /// Messages leave on this type of link wherever the pair has such a route.
  std::string forced;
  /// Messages below this size take the route of the lowest rate, and the rest take that of the highest.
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
  /// Below this size the slow route is the cheaper. It is 0 if the slow route never is.
  double bytes = 0;
  Seconds time;
};
/// Finds the message size at which a pair's route of the highest rate catches up with the other route that
/// starts soonest. It gives nothing if the pair has a single route.
std::optional<PathCrossover> path_crossover(const Platform& platform, const std::vector<Route>& routes,
                                            SoftwareCost software);

}  // namespace icsim
