#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "icsim/platform/path_finder.hpp"
#include "icsim/platform/switch_tree.hpp"

namespace icsim {

/// The nearest CPU of its node, through switches.
std::optional<DeviceId> nearest_cpu(const Platform& platform, DeviceId id);

/// Finds routes on demand and keeps them. References to routes last as long as the router.
class Router {
 public:
  /// The hops of its routes are single channels.
  explicit Router(const Platform& platform) : Router(platform, no_bundles()) {}
  /// The hops of its routes are these bundles, which must outlast them.
  Router(const Platform& platform, const Bundles& bundles)
      : platform_(platform), bundles_(bundles), finder_(platform, bundles) {}

  const Bundles& bundles() const { return bundles_; }

  /// The ways between two devices: one for each link type that leaves the first. Empty if there is none.
  const std::vector<Route>& between(DeviceId from, DeviceId to);
  /// Gives the same for a message that is dealt over several connections, such as those of NCCL's channels.
  const std::vector<Route>& between(DeviceId from, DeviceId to, std::size_t connections);
  /// The same through `stops` in order.
  const std::vector<Route>& through(const std::vector<DeviceId>& stops);
  /// The one way through the switches that all `members` have links to, or none.
  const std::vector<Route>& tree(Tree shape, const std::vector<DeviceId>& members, DeviceId head);
  /// After a link has changed.
  void forget();

 private:
  struct Stop {
    DeviceId device = 0;
    bool stores = false;
  };

  std::vector<Hops> direct_paths(DeviceId from, DeviceId to, std::string_view exit_type, bool relays);
  std::vector<Hops> paths_through(const std::vector<Stop>& stops, std::string_view exit_type, bool relays);
  std::vector<Stop> staging_stops(DeviceId from, DeviceId to, const Hops& direct);
  std::vector<Route> search(const std::vector<DeviceId>& devices, std::size_t connections = 1);
  /// Gives the routes of the present queue pair.
  std::vector<Route> search_one(const std::vector<DeviceId>& devices);

  const Platform& platform_;
  const Bundles& bundles_;
  PathFinder finder_;
  std::size_t queue_pair_ = 0;
  /// Only the routes of these ends were hashed, and so depend on the number of connections.
  std::map<std::pair<DeviceId, DeviceId>, std::map<std::size_t, const std::vector<Route>*>> hashed_;
  std::deque<std::vector<Route>> found_;
  /// Each sender has its own list, in order of receivers, which keeps its lookups in the cache.
  std::unordered_map<DeviceId, std::vector<std::pair<DeviceId, const std::vector<Route>*>>> by_ends_;
  std::map<std::vector<DeviceId>, const std::vector<Route>*> by_stops_;
  std::map<std::tuple<Tree, DeviceId, std::vector<DeviceId>>, const std::vector<Route>*> trees_;
};

}  // namespace icsim
