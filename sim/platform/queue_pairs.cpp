#include "icsim/platform/queue_pairs.hpp"

#include <algorithm>
#include <map>

namespace icsim {

Route join_queue_pairs(const Platform& platform, const std::vector<Route>& each) {
  const auto same_way = [](const Path& one, const Path& other) {
    return std::ranges::equal(one.hops, other.hops, {}, &Hop::channel, &Hop::channel);
  };
  Route joined = each.front();
  joined.paths.clear();
  for (const Route& route : each) {
    joined.latency = std::max(joined.latency, route.latency);
    for (const Path& path : route.paths) {
      auto known =
          std::ranges::find_if(joined.paths, [&](const Path& other) { return same_way(path, other); });
      if (known == joined.paths.end()) known = joined.paths.insert(known, {path.hops, 0, path.latency});
      known->share += path.share / static_cast<double>(each.size());
    }
  }
  // The order of the paths must not depend on which queue pair drew which, or like routes would look unlike.
  std::ranges::sort(joined.paths, [](const Path& one, const Path& other) {
    return std::ranges::lexicographical_compare(one.hops, other.hops, {}, &Hop::channel, &Hop::channel);
  });
  std::map<ChannelId, double> shares;
  for (const Path& path : joined.paths) {
    for (const Hop& hop : path.hops) shares[hop.channel] += path.share / joined.width_of(hop);
  }
  joined.rate = Rate(std::numeric_limits<double>::max());
  for (const auto& [id, share] : shares)
    joined.rate = std::min(joined.rate, platform.channel(id).payload_rate() / share);
  return joined;
}

}  // namespace icsim
