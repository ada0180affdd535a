#include "icsim/platform/router.hpp"

#include <algorithm>

namespace icsim {
namespace {

constexpr std::size_t max_paths = 256;
/// A GPU relays only where there is no other way: no number of hops outweighs one relay.
constexpr Graph::Cost relay_cost = 1'000'000;

}  // namespace

Graph::Cost Router::cost_of(ChannelId id, DeviceId target) const {
  const DeviceId next = platform_.channel(id).to;
  return next != target && platform_.device(next).kind == DeviceKind::gpu ? relay_cost : 1;
}

const std::vector<Graph::Cost>& Router::costs_to(DeviceId target) {
  const auto [costs, is_new] = costs_.try_emplace(target);
  if (is_new) costs->second = graph_.costs_to(target, [&](ChannelId id) { return cost_of(id, target); });
  return costs->second;
}

void Router::extend(std::vector<ChannelId>& path, const std::vector<DeviceId>& stops, std::size_t next_stop,
                    Paths& found) {
  const DeviceId here = platform_.channel(path.back()).to;
  while (next_stop < stops.size() && stops[next_stop] == here) ++next_stop;
  if (next_stop == stops.size()) {
    found.push_back(path);
    return;
  }
  const DeviceId target = stops[next_stop];
  const std::vector<Graph::Cost>& costs = costs_to(target);
  for (const ChannelId out : platform_.channels_from(here)) {
    if (found.size() == max_paths) return;
    if (cost_of(out, target) + costs[platform_.channel(out).to] != costs[here]) continue;
    path.push_back(out);
    extend(path, stops, next_stop, found);
    path.pop_back();
  }
}

std::vector<Route> Router::search(const std::vector<DeviceId>& stops) {
  for (std::size_t i = 1; i < stops.size(); ++i) {
    if (costs_to(stops[i])[stops[i - 1]] == Graph::unreachable) return {};
  }
  const std::vector<Graph::Cost>& costs = costs_to(stops[1]);
  const auto cost_by = [&](ChannelId out) {
    return cost_of(out, stops[1]) + costs[platform_.channel(out).to];
  };
  // A way that starts by stepping aside only to come back through the source is no way.
  const auto doubles_back = [&](ChannelId out) {
    return costs[platform_.channel(out).to] == cost_of(Platform::opposite(out), stops[1]) + costs[stops[0]];
  };

  std::vector<Route> routes;
  for (const LinkSpec& type : platform_.link_types()) {
    std::vector<ChannelId> exits;
    for (const ChannelId out : platform_.channels_from(stops[0])) {
      const bool adds_relay = cost_by(out) / relay_cost > costs[stops[0]] / relay_cost;
      if (platform_.channel(out).spec->type == type.type && !adds_relay && !doubles_back(out))
        exits.push_back(out);
    }
    if (exits.empty()) continue;
    const Graph::Cost least = cost_by(std::ranges::min(exits, {}, cost_by));
    Paths paths;
    for (const ChannelId out : exits) {
      std::vector<ChannelId> path{out};
      if (cost_by(out) == least && paths.size() < max_paths) extend(path, stops, 1, paths);
    }
    routes.push_back(make_route(platform_, paths));
  }
  return routes;
}

const std::vector<Route>& Router::candidates(const std::vector<DeviceId>& stops) {
  const auto [routes, is_new] = routes_.try_emplace(stops);
  if (is_new) routes->second = search(stops);
  return routes->second;
}

const Route& cheapest(const std::vector<Route>& candidates, Bytes size, SoftwareCost software) {
  ensure(!candidates.empty(), "a message has a route");
  return *std::ranges::min_element(candidates, {}, [&](const Route& route) {
    return route.latency + size / route.rate +
           (software == SoftwareCost::paid ? route.software_overhead : Seconds());
  });
}

}  // namespace icsim
