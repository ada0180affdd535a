#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "icsim/platform/graph.hpp"
#include "icsim/platform/route.hpp"

namespace icsim {

/// Finds routes on demand and keeps them. References to routes last as long as the router.
class Router {
 public:
  explicit Router(const Platform& platform) : platform_(platform), graph_(platform) {}

  /// The ways through `stops` in order: the shortest paths for each link type that leaves the first stop.
  /// Empty if there is none.
  const std::vector<Route>& candidates(const std::vector<DeviceId>& stops);

 private:
  using Paths = std::vector<std::vector<ChannelId>>;

  Graph::Cost cost_of(ChannelId id, DeviceId target) const;
  const std::vector<Graph::Cost>& costs_to(DeviceId target);
  void extend(std::vector<ChannelId>& path, const std::vector<DeviceId>& stops, std::size_t next_stop,
              Paths& found);
  std::vector<Route> search(const std::vector<DeviceId>& stops);

  const Platform& platform_;
  Graph graph_;
  std::unordered_map<DeviceId, std::vector<Graph::Cost>> costs_;
  std::map<std::vector<DeviceId>, std::vector<Route>> routes_;
};

enum class SoftwareCost { none, paid };

/// The candidate that moves `size` soonest by latency and nominal rate. Software cannot see buffers.
const Route& cheapest(const std::vector<Route>& candidates, Bytes size, SoftwareCost software);

}  // namespace icsim
