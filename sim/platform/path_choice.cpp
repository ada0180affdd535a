#include "icsim/platform/path_choice.hpp"

#include <algorithm>

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

Seconds fixed_cost(const Route& route, SoftwareCost software) {
  return route.latency + (software == SoftwareCost::paid ? route.software_overhead : Seconds());
}

/// Says whether software avoids this route. Real software takes a direct link between two GPUs even where the
/// way through a CPU is nominally faster, since all pairs would share that way. The rule does not apply to a
/// GPU that names no product, which may have any software.
bool is_shunned(const Platform& platform, const Route& route, const std::vector<Route>& routes) {
  const auto end_of = [&](const Hop& hop) -> const Device& {
    return platform.device(platform.channel(hop.channel).to);
  };
  const auto is_slower_and_direct = [&](const Route& other) {
    const Device& next = end_of(other.paths.front().hops.front());
    return other.rate < route.rate && next.kind == DeviceKind::gpu && !next.known_as.empty();
  };
  return std::ranges::any_of(routes, is_slower_and_direct) &&
         std::ranges::any_of(route.paths.front().hops,
                             [&](const Hop& hop) { return end_of(hop).kind == DeviceKind::cpu; });
}

}  // namespace

const std::string& exit_type(const Platform& platform, const Route& route) {
  return platform.channel(route.paths.front().hops.front().channel).spec->type;
}

const Route& PathPolicy::choose(const Platform& platform, const std::vector<Route>& routes, Bytes size,
                                SoftwareCost software) const {
  ensure(!routes.empty(), "a message has a route");
  if (routes.size() == 1) return routes.front();
  if (threshold)
    return size < *threshold ? *std::ranges::min_element(routes, {}, &Route::rate)
                             : *std::ranges::max_element(routes, {}, &Route::rate);
  return *std::ranges::min_element(routes, {}, [&](const Route& route) {
    return std::tuple(!forced.empty() && exit_type(platform, route) != forced,
                      is_shunned(platform, route, routes), fixed_cost(route, software) + size / route.rate);
  });
}

PathPolicy read_path_policy(const Node& node, const Platform& platform) {
  if (node.is_map()) {
    using Keys = Schema<PathPolicy>;
    return Keys("a path policy",
                {Keys::required({"threshold", "the size from which the fastest route is taken",
                                 &PathPolicy::threshold, read_size})})
        .read(node);
  }
  std::vector<std::string_view> names{"cheapest"};
  for (const LinkSpec& type : platform.link_types()) names.emplace_back(type.type);
  // Asking for NVLink is no mistake where there is none: the other route is taken.
  if (std::ranges::find(names, "nvlink") == names.end()) names.emplace_back("nvlink");
  const std::size_t index = read_choice(node, names);
  return {index == 0 ? "" : std::string(names[index])};
}

std::optional<PathCrossover> path_crossover(const Platform& platform, const std::vector<Route>& routes,
                                            SoftwareCost software) {
  if (routes.size() < 2) return std::nullopt;
  const Route& fast = *std::ranges::max_element(routes, {}, &Route::rate);
  const Route& slow = *std::ranges::min_element(routes, {}, [&](const Route& route) {
    return std::pair(&route == &fast, fixed_cost(route, software));
  });
  if (slow.rate == fast.rate || is_shunned(platform, fast, routes)) return std::nullopt;
  const Seconds head_start = std::max(Seconds(), fixed_cost(fast, software) - fixed_cost(slow, software));
  const double bytes = head_start.value() / (1 / slow.rate.value() - 1 / fast.rate.value());
  return PathCrossover{exit_type(platform, fast), exit_type(platform, slow), bytes,
                       fixed_cost(fast, software) + Seconds(bytes / fast.rate.value())};
}

}  // namespace icsim
