#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "icsim/platform/path_finder.hpp"
#include "icsim/platform/switch_tree.hpp"

namespace icsim {

/// Gives the nearest CPU of a device's own node that it reaches through switches alone, if there is one.
std::optional<DeviceId> nearest_cpu(const Platform& platform, DeviceId id);

/// A Router models how data finds its way. It takes the shortest paths over links that work, or dimension
/// order on a torus, and stops in host memory where peer access or GPUDirect is missing. It does not see
/// other traffic.
///
/// It finds routes on demand and keeps them. References to routes last as long as the router.
class Router {
 public:
  /// Makes a router whose hops are single channels.
  explicit Router(const Platform& platform) : Router(platform, no_bundles()) {}
  /// Makes a router whose hops are these bundles, which must outlast its routes.
  Router(const Platform& platform, const Bundles& bundles)
      : platform_(platform), bundles_(bundles), finder_(platform, bundles) {}

  const Bundles& bundles() const { return bundles_; }

  /// Gives the routes between two devices, one for each link type that leaves the first. The list is empty if
  /// there is no way.
  const std::vector<Route>& between(DeviceId from, DeviceId to);
  /// Gives the routes for a message that is dealt over several connections, such as those of NCCL channels.
  const std::vector<Route>& between(DeviceId from, DeviceId to, std::size_t connections);
  /// Gives the routes that pass `stops` in order.
  const std::vector<Route>& through(const std::vector<DeviceId>& stops);
  /// Gives the one route through the switches that all `members` have links to, or an empty list.
  const std::vector<Route>& tree(Tree shape, const std::vector<DeviceId>& members, DeviceId head);
  /// Makes later calls search again, which they must after a link has changed. Routes that were given out
  /// stay valid.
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
  /// Gives the routes of the queue pair `queue_pair_`.
  std::vector<Route> search_one(const std::vector<DeviceId>& devices);

  const Platform& platform_;
  const Bundles& bundles_;
  PathFinder finder_;
  std::size_t queue_pair_ = 0;
  /// This has the pairs of devices whose routes a switch chose by hash. Only their routes depend on the
  /// number of connections, which is the inner key.
  std::map<std::pair<DeviceId, DeviceId>, std::map<std::size_t, const std::vector<Route>*>> hashed_;
  std::deque<std::vector<Route>> found_;
  /// Each sender has its own list, in order of receivers, which keeps its lookups in the cache.
  std::unordered_map<DeviceId, std::vector<std::pair<DeviceId, const std::vector<Route>*>>> by_ends_;
  std::map<std::vector<DeviceId>, const std::vector<Route>*> by_stops_;
  std::map<std::tuple<Tree, DeviceId, std::vector<DeviceId>>, const std::vector<Route>*> trees_;
};

}  // namespace icsim
