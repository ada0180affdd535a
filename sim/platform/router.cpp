#include "icsim/platform/router.hpp"

#include <algorithm>
#include <limits>

#include "icsim/platform/dimension_order.hpp"
#include "icsim/platform/queue_pairs.hpp"

namespace icsim {
namespace {

/// Makes a route of switch trees. The trees of all heads cross every member's link to a switch, so each
/// switch gets data in proportion to its weakest such link. A head that weighed only its own crossings would
/// overload a link that has lost some of its cables.
Route make_tree_route(const Platform& platform, std::vector<Hops> trees) {
  Route route = make_route(platform, std::move(trees));
  std::vector<Rate> weakest;
  Rate sum;
  for (const Path& path : route.paths) {
    Rate least(std::numeric_limits<double>::max());
    for (const Hop& hop : path.hops) {
      const Channel& channel = platform.channel(hop.channel);
      if (!channel.is_drain()) least = std::min(least, channel.payload_rate());
    }
    sum += weakest.emplace_back(least);
  }
  double kept = 1;
  for (std::size_t i = 0; i < weakest.size(); ++i) {
    kept = std::min(kept, route.paths[i].share / (weakest[i] / sum));
    route.paths[i].share = weakest[i] / sum;
  }
  route.rate = route.rate * kept;
  return route;
}

}  // namespace

/// Gives the paths between two devices with no stop between. As real software does, it prefers a CPU to a NIC
/// inside a node, and a NIC to a CPU between nodes. With `relays`, a path may pass any device.
std::vector<Hops> Router::direct_paths(DeviceId from, DeviceId to, std::string_view exit_type, bool relays) {
  if (relays) return finder_.find({from, to, {.all = true}, exit_type, queue_pair_});
  const auto with_or_without_cpus = [&](bool nics) {
    std::vector<Hops> paths = finder_.find({from, to, {.nics = nics}, exit_type, queue_pair_});
    if (!paths.empty() || !finder_.was_stopped_by_cpu()) return paths;
    return finder_.find({from, to, {.nics = nics, .cpus = true}, exit_type, queue_pair_});
  };
  if (platform_.device(from).node == platform_.device(to).node) {
    if (std::vector<Hops> paths = with_or_without_cpus(false); !paths.empty()) return paths;
  }
  return with_or_without_cpus(true);
}

std::vector<Hops> Router::paths_through(const std::vector<Stop>& stops, std::string_view exit_type,
                                        bool relays) {
  std::vector<Hops> paths;
  for (std::size_t i = 1; i < stops.size(); ++i) {
    std::vector<Hops> parts =
        direct_paths(stops[i - 1].device, stops[i].device, i == 1 ? exit_type : "", false);
    if (parts.empty() && relays)
      parts = direct_paths(stops[i - 1].device, stops[i].device, i == 1 ? exit_type : "", true);
    if (parts.empty()) return {};
    if (i == 1) {
      paths = std::move(parts);
      continue;
    }
    // Each path so far is joined to each new part if that makes few enough paths. Otherwise each path and
    // each part is used at least once.
    const bool pairs_all = paths.size() * parts.size() <= max_paths;
    std::vector<Hops> longer(pairs_all ? paths.size() * parts.size() : std::max(paths.size(), parts.size()));
    for (std::size_t n = 0; n < longer.size(); ++n) {
      Hops part = parts[n % parts.size()];
      if (stops[i - 1].stores) part.front().joint = Joint::next_tier_from_memory;
      longer[n] = paths[pairs_all ? n / parts.size() : n % paths.size()];
      longer[n].insert(longer[n].end(), part.begin(), part.end());
    }
    paths = std::move(longer);
  }
  for (Hops& path : paths) assign_virtual_channels(platform_, path);
  return paths;
}

std::optional<DeviceId> nearest_cpu(const Platform& platform, DeviceId id) {
  std::vector<DeviceId> reached{id};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const ChannelId out : platform.channels_from(reached[i])) {
      const DeviceId next = platform.channel(out).to;
      const Device& device = platform.device(next);
      if (device.node != platform.device(id).node) continue;
      if (device.kind == DeviceKind::cpu) return next;
      if (device.kind == DeviceKind::packet_switch && std::ranges::find(reached, next) == reached.end())
        reached.push_back(next);
    }
  }
  return std::nullopt;
}

/// Gives the stops of data that must be staged in host memory instead of taking the `direct` path. The list
/// is empty if it need not be.
std::vector<Router::Stop> Router::staging_stops(DeviceId from, DeviceId to, const Hops& direct) {
  const auto is_direct = [&](const Hop& hop) {
    return platform_.device(platform_.channel(hop.channel).to).gpudirect;
  };
  if (platform_.device(from).peer_access && platform_.device(to).peer_access &&
      std::ranges::all_of(direct, is_direct))
    return {};
  std::vector<DeviceId> nics;
  for (const Hop& hop : direct) {
    const DeviceId next = platform_.channel(hop.channel).to;
    if (next != to && platform_.device(next).kind == DeviceKind::nic) nics.push_back(next);
  }
  const auto is_gpu = [&](DeviceId id) { return platform_.device(id).kind == DeviceKind::gpu; };
  std::vector<Stop> stops{{from}};
  const auto store_beside = [&](DeviceId gpu) {
    if (const std::optional<DeviceId> host = nearest_cpu(platform_, gpu)) stops.push_back({*host, true});
  };
  if (nics.empty()) {
    const bool has_access = platform_.device(from).peer_access && platform_.device(to).peer_access;
    if (is_gpu(from) && is_gpu(to) && !has_access && platform_.device(from).node == platform_.device(to).node)
      store_beside(from);
  } else {
    if (is_gpu(from) && !platform_.device(nics.front()).gpudirect) store_beside(from);
    for (const DeviceId nic : nics) stops.push_back({nic});
    if (is_gpu(to) && !platform_.device(nics.back()).gpudirect) store_beside(to);
  }
  stops.push_back({to});
  return std::ranges::any_of(stops, &Stop::stores) ? stops : std::vector<Stop>();
}

std::vector<Route> Router::search(const std::vector<DeviceId>& devices, std::size_t connections) {
  const std::size_t draws = finder_.draws();
  queue_pair_ = 0;
  std::vector<Route> routes = search_one(devices);
  if (finder_.draws() == draws) return routes;
  hashed_.try_emplace({devices.front(), devices.back()});
  std::vector<std::vector<Route>> by_type;
  by_type.reserve(routes.size());
  for (const Route& route : routes) by_type.push_back({route});
  while (++queue_pair_ < connections * platform_.hashing().queue_pairs) {
    std::vector<Route> more = search_one(devices);
    for (std::size_t i = 0; i < std::min(more.size(), routes.size()); ++i)
      by_type[i].push_back(std::move(more[i]));
  }
  for (std::size_t i = 0; i < routes.size(); ++i) {
    if (by_type[i].size() > 1) routes[i] = join_queue_pairs(platform_, by_type[i]);
  }
  return routes;
}

std::vector<Route> Router::search_one(const std::vector<DeviceId>& devices) {
  const DeviceId from = devices.front();
  const DeviceId to = devices.back();
  if (const std::optional<Torus>& torus = platform_.torus();
      torus && devices.size() == 2 && platform_.device(from).forwards && platform_.device(to).forwards) {
    std::vector<Hops> paths =
        dimension_order_paths(platform_, *torus, platform_.rank_of(from), platform_.rank_of(to));
    if (!paths.empty()) return {make_route(platform_, std::move(paths))};
  }
  std::vector<Stop> stops;
  stops.reserve(devices.size());
  for (const DeviceId device : devices) stops.push_back({device});
  std::vector<Route> routes;
  // A GPU that does not forward relays data only where there is no other way.
  for (const bool relays : {false, true}) {
    for (const LinkSpec& type : platform_.link_types()) {
      const auto has_type = [&](ChannelId out) { return platform_.channel(out).spec->type == type.type; };
      if (std::ranges::none_of(platform_.channels_from(from), has_type)) continue;
      std::vector<Hops> paths = paths_through(stops, type.type, relays);
      if (!paths.empty() && stops.size() == 2) {
        if (const std::vector<Stop> staged = staging_stops(from, to, paths.front()); !staged.empty())
          paths = paths_through(staged, type.type, false);
      }
      if (!paths.empty()) routes.push_back(make_route(platform_, std::move(paths), bundles_));
    }
    if (!routes.empty()) break;
  }
  return routes;
}

const std::vector<Route>& Router::between(DeviceId from, DeviceId to) {
  auto& known = by_ends_[from];
  auto place = std::ranges::lower_bound(known, to, {}, [](const auto& entry) { return entry.first; });
  if (place == known.end() || place->first != to)
    place = known.emplace(place, to, &found_.emplace_back(search({from, to})));
  return *place->second;
}

const std::vector<Route>& Router::between(DeviceId from, DeviceId to, std::size_t connections) {
  const std::vector<Route>& of_one = between(from, to);
  const auto hashed = connections > 1 ? hashed_.find({from, to}) : hashed_.end();
  if (hashed == hashed_.end()) return of_one;
  const std::vector<Route>*& routes = hashed->second[connections];
  if (routes == nullptr) routes = &found_.emplace_back(search({from, to}, connections));
  return *routes;
}

const std::vector<Route>& Router::through(const std::vector<DeviceId>& stops) {
  if (stops.size() == 2) return between(stops.front(), stops.back());
  const std::vector<Route>*& routes = by_stops_[stops];
  if (routes == nullptr) routes = &found_.emplace_back(search(stops));
  return *routes;
}

const std::vector<Route>& Router::tree(Tree shape, const std::vector<DeviceId>& members, DeviceId head) {
  const std::vector<Route>*& routes = trees_[{shape, head, members}];
  if (routes == nullptr) {
    std::vector<Route>& made = found_.emplace_back();
    std::vector<Hops> trees = switch_trees(platform_, shape, members, head);
    if (!trees.empty()) made.push_back(make_tree_route(platform_, std::move(trees)));
    routes = &made;
  }
  return *routes;
}

void Router::forget() {
  by_ends_.clear();
  hashed_.clear();
  by_stops_.clear();
  trees_.clear();
}

}  // namespace icsim
