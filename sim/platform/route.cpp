#include "icsim/platform/route.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace icsim {
namespace {

/// Gives the number of ways over single channels that a path of bundles stands for.
double count_ways(const Platform& platform, const Bundles& bundles, const Hops& path) {
  double ways = 1;
  for (const Hop& hop : path)
    ways *= static_cast<double>(bundles.width_of(hop.channel)) /
            static_cast<double>(bundles.count_like(platform.channel(hop.channel).from));
  return ways;
}

/// Gives each path its max-min fair rate. It raises the rates of all ways together, and freezes those that
/// cross a full channel.
std::vector<Rate> fill_paths(const Platform& platform, const Bundles& bundles,
                             const std::vector<Hops>& paths) {
  struct Use {
    ChannelId channel = 0;
    Rate capacity;
    Rate spare;
    double ways = 0;
  };
  std::vector<Use> uses;
  uses.reserve(paths.size() * paths.front().size());
  for (const Hops& path : paths) {
    for (const Hop& hop : path) {
      const Rate capacity = platform.channel(hop.channel).payload_rate() * bundles.width_of(hop.channel);
      uses.push_back({hop.channel, capacity, capacity});
    }
  }
  std::ranges::sort(uses, {}, &Use::channel);
  const auto use_of = [&](const Hop& hop) -> Use& {
    return *std::ranges::lower_bound(uses, hop.channel, {}, &Use::channel);
  };
  const auto is_full = [&](const Hop& hop) { return use_of(hop).spare / use_of(hop).capacity < 1e-9; };
  std::vector<Rate> rates(paths.size());
  std::vector<std::pair<std::size_t, double>> rising;
  rising.reserve(paths.size());
  for (const Hops& path : paths) rising.emplace_back(rising.size(), count_ways(platform, bundles, path));
  while (!rising.empty()) {
    for (const auto& [path, ways] : rising) {
      for (const Hop& hop : paths[path]) use_of(hop).ways += ways;
    }
    Rate rise(std::numeric_limits<double>::max());
    for (const Use& use : uses) rise = use.ways > 0 ? std::min(rise, use.spare / use.ways) : rise;
    for (Use& use : uses) use.spare -= rise * std::exchange(use.ways, 0);
    for (const auto& [path, ways] : rising) rates[path] += rise * ways;
    std::erase_if(rising,
                  [&](const auto& entry) { return std::ranges::any_of(paths[entry.first], is_full); });
  }
  return rates;
}

Seconds latency_of(const Platform& platform, std::span<const Hop> hops) {
  Seconds tier_start;
  Seconds tier_end;
  Seconds branch;
  bool is_first_tier = true;
  for (const Hop& hop : hops) {
    if (hop.joint == Joint::next_tier || hop.joint == Joint::next_tier_from_memory) {
      tier_start = tier_end;
      is_first_tier = false;
    }
    const bool starts_branch = hop.joint != Joint::continues || &hop == hops.data();
    if (starts_branch) branch = tier_start;
    if (!starts_branch || !is_first_tier) branch += crossing_time(platform, hop);
    branch += platform.channel(hop.channel).spec->latency;
    tier_end = std::max(tier_end, branch);
  }
  return tier_end;
}

/// Ends each branch of the last tier with its receiver's drain, and returns the slowest of those. Data that
/// stops in a host's memory on its way passes that host's drain too.
Rate add_drains(const Platform& platform, Hops& hops) {
  Rate slowest(std::numeric_limits<double>::max());
  const auto drain_before = [&](std::size_t end) {
    const std::optional<ChannelId> drain = platform.drain_of(platform.channel(hops[end - 1].channel).to);
    if (!drain) return;
    hops.insert(hops.begin() + static_cast<std::ptrdiff_t>(end), {*drain});
    slowest = std::min(slowest, platform.channel(*drain).payload_rate());
  };
  for (std::size_t i = hops.size() - 1; i > 0; --i) {
    if (hops[i].joint == Joint::next_tier_from_memory) drain_before(i);
  }
  for (std::size_t end = hops.size(); end > 0;) {
    drain_before(end);
    for (--end; end > 0 && hops[end].joint == Joint::continues;) --end;
    if (hops[end].joint != Joint::another_branch) break;
  }
  return slowest;
}

/// Adds the costs of a route's NICs to its software overhead. The first NIC adds its control crossings of the
/// bus, and every NIC adds the connection state that misses its cache.
void add_nic_costs(const Platform& platform, Route& route) {
  const Hops& hops = route.paths.front().hops;
  const std::optional<ConnectionState>& state = platform.connections();
  bool is_first = true;
  for (auto hop = hops.begin() + 1; hop < hops.end(); ++hop) {
    const Device& nic = platform.device(platform.channel(hop->channel).from);
    if (nic.kind != DeviceKind::nic) continue;
    if (state) route.software_overhead += state->miss_cost * state->miss_share(platform.nodes());
    const std::size_t crossings = control_crossings(nic.initiator.value_or(Initiator::nic));
    if (!std::exchange(is_first, false) || crossings == 0) continue;
    const Seconds bus = latency_of(platform, {hops.begin(), hop});
    route.control = nic.doorbell.value_or(bus) + bus * (crossings - 1);
  }
  route.software_overhead += route.control;
}

}  // namespace

Seconds crossing_time(const Platform& platform, const Hop& hop) {
  const Channel& channel = platform.channel(hop.channel);
  const Seconds staging =
      hop.joint == Joint::next_tier_from_memory ? platform.device(channel.from).staging_latency : Seconds();
  return platform.crossing_time(hop.channel) + staging;
}

// A cycle of waiting packets must somewhere go down in device order and then up again. Moving to the next
// virtual channel at each such turn breaks every cycle. Spare virtual channels keep destinations apart.
void assign_virtual_channels(const Platform& platform, Hops& hops) {
  std::uint32_t turns = 0;
  for (std::size_t i = 1; i < hops.size(); ++i) {
    const Channel& before = platform.channel(hops[i - 1].channel);
    const Channel& channel = platform.channel(hops[i].channel);
    const bool can_move = before.spec->virtual_channels > 1 && channel.spec->virtual_channels > 1;
    if (can_move && before.from > before.to && channel.to > channel.from) ++turns;
    hops[i].virtual_channel = turns;
  }
  const DeviceId destination = platform.channel(hops.back().channel).to;
  for (Hop& hop : hops) {
    const std::size_t available = platform.channel(hop.channel).spec->virtual_channels;
    const std::size_t first = available > turns ? destination % (available - turns) : 0;
    hop.virtual_channel = static_cast<std::uint32_t>(std::min(first + hop.virtual_channel, available - 1));
  }
}

Route make_route(const Platform& platform, std::vector<Hops> paths) {
  return make_route(platform, std::move(paths), no_bundles());
}

Route make_route(const Platform& platform, std::vector<Hops> paths, const Bundles& bundles) {
  const std::vector<Rate> rates = fill_paths(platform, bundles, paths);
  const Rate total = std::accumulate(rates.begin(), rates.end(), Rate());
  Route route{.rate = total, .bundles = &bundles};
  route.paths.reserve(paths.size());
  const bool has_choice = paths.size() > 1 || count_ways(platform, bundles, paths.front()) > 1;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (const Hop& hop : paths[i]) {
      const Channel& channel = platform.channel(hop.channel);
      route.software_overhead = std::max(route.software_overhead, channel.spec->software_overhead);
      const Multipath multipath = has_choice ? platform.device(channel.from).multipath : Multipath::stripe;
      route.sprays = route.sprays || multipath == Multipath::spray;
      route.adapts = route.adapts || multipath == Multipath::adaptive;
    }
    const Seconds latency = latency_of(platform, paths[i]);
    route.rate = std::min(route.rate, add_drains(platform, paths[i]));
    route.latency = std::max(route.latency, latency);
    route.paths.push_back({std::move(paths[i]), rates[i] / total, latency});
  }
  add_nic_costs(platform, route);
  return route;
}

}  // namespace icsim
