#include "icsim/engine/pacing.hpp"

#include <algorithm>

namespace icsim {
namespace {

/// The time that links need for the slices of one phase and one kind of hop, by link and then by sender.
class LinkLoads {
 public:
  /// Returns the links that it has loaded. A switch's tree loads the link of every member, for whichever sender.
  std::vector<ChannelId> add(const Platform& platform, const Route& route, bool is_tree, Bytes size, double slices) {
    if (!is_tree) {
      const ChannelId first = route.paths.front().hops.front().channel;
      times_[first] += size / route.rate / slices;
      return {first};
    }
    std::vector<ChannelId> loaded;
    for (const Path& path : route.paths) {
      for (const Hop& hop : path.hops) {
        times_[hop.channel] += size / platform.channel(hop.channel).payload_rate() * (path.share / slices);
        loaded.push_back(hop.channel);
      }
    }
    return loaded;
  }

  Seconds longest_of(std::span<const ChannelId> links) const {
    Seconds longest;
    for (const ChannelId id : links) longest = std::max(longest, times_.at(id));
    return longest;
  }

 private:
  std::unordered_map<ChannelId, Seconds> times_;
};

}  // namespace

std::vector<RouteTimes> route_times_of(const RunContext& context, const RoundMessages& messages, const Chain& chain,
                                       bool paces_evenly) {
  const Ranking& ranking = messages.ranking();
  std::vector<RouteTimes> all(messages.all().size());
  std::vector<std::vector<ChannelId>> links(all.size());
  const auto class_of = [&](std::size_t i) { return std::pair(chain.kind_of(i).phase, all[i].is_remote); };
  std::map<std::pair<std::uint32_t, bool>, LinkLoads> loads;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Message& message = messages.all()[i];
    const Address address = messages.address_of(i);
    const auto [route, platform] = context.routes.pacing_route(address);
    if (route == nullptr) continue;
    all[i] = {.is_remote = ranking.island_of[message.from] != ranking.island_of[message.to] &&
                           platform->device(address.from).domain != platform->device(address.to).domain,
              .overhead = route->software_overhead,
              .latency = route->latency};
    links[i] = loads[class_of(i)].add(*platform, *route, message.group != nullptr, message.piece.size,
                                      static_cast<double>(chain.kind_of(i).slices));
  }
  std::map<std::pair<std::uint32_t, bool>, Seconds> busiest;
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].on_link = loads[class_of(i)].longest_of(links[i]);
    busiest[class_of(i)] = std::max(busiest[class_of(i)], all[i].on_link);
  }
  for (std::size_t i = 0; i < all.size() && paces_evenly; ++i) all[i].on_link = busiest[class_of(i)];
  return all;
}

Pace pace_alone(Bytes size, const Chain::Kind& kind, const RouteTimes& route, const HopTimes& hop) {
  const Moment round_trip = hop.sending + Moment::waiting(hop.transit + hop.acknowledgement + hop.delay);
  const auto windows = (kind.slices - 1) / kind.window;
  const Moment sending = std::max(hop.sending * static_cast<double>(kind.slices),
                                  round_trip * static_cast<double>(windows) +
                                      hop.sending * static_cast<double>(kind.slices - windows * kind.window));
  return {size, hop.delay - route.overhead, sending.time, hop.delay + hop.transit + sending.latency};
}

}  // namespace icsim
