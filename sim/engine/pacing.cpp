#include "icsim/engine/pacing.hpp"

#include <algorithm>

namespace icsim {
namespace {

/// Gives the hop of a path that leaves a NIC, if any. A NIC fetches what it sends, so it paces all the GPUs
/// that share it.
std::span<const Hop> hop_from_nic(const Platform& platform, const Path& path) {
  const auto found = std::ranges::find_if(path.hops, [&](const Hop& hop) {
    return platform.device(platform.channel(hop.channel).from).kind == DeviceKind::nic;
  });
  return {found, found == path.hops.end() ? found : found + 1};
}

/// Adds up the time that each link needs for one slice of each stream, within one phase and one kind of hop.
class LinkLoads {
 public:
  /// Adds a stream, and returns the links that it loads. A switch's tree loads the link of every member,
  /// whoever sends.
  std::vector<ChannelId> add(const Platform& platform, const Route& route, bool is_tree, Bytes size,
                             double slices) {
    std::vector<ChannelId> loaded;
    if (!is_tree) {
      const ChannelId first = route.paths.front().hops.front().channel;
      const auto senders = static_cast<double>(route.bundles->count_like(platform.channel(first).from));
      times_[first] += size / route.rate / slices * (route.copies / senders);
      loaded.push_back(first);
    }
    for (const Path& path : route.paths) {
      for (const Hop& hop : is_tree ? std::span(path.hops) : hop_from_nic(platform, path)) {
        times_[hop.channel] +=
            size / platform.channel(hop.channel).payload_rate() * (path.share / route.width_of(hop) / slices);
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

/// Removes the link's cap from senders that backpressure paces anyway, because a hot expert's GPU has far
/// more to receive than they have to send. Their caps would hardly change the time, and would keep thousands
/// of small streams under way to the end.
void leave_to_backpressure(const Messages& messages, std::vector<RouteTimes>& routes) {
  constexpr double far_more = 1.25;
  std::map<std::pair<std::size_t, bool>, Bytes> sent;
  std::map<std::pair<std::size_t, bool>, Bytes> received;
  std::map<bool, Bytes> most_received;
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const bool is_remote = routes[i].is_remote;
    sent[{messages[i].from, is_remote}] += messages[i].piece.size;
    most_received[is_remote] =
        std::max(most_received[is_remote], received[{messages[i].to, is_remote}] += messages[i].piece.size);
  }
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const bool is_remote = routes[i].is_remote;
    if (most_received[is_remote].real() > sent[{messages[i].from, is_remote}].real() * far_more)
      routes[i].on_link = {};
  }
}

}  // namespace

std::vector<RouteTimes> route_times_of(const RunContext& context, const RoundMessages& messages,
                                       const Chain& chain, bool paces_evenly) {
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
  if (carries_tokens(chain.kinds.front().work.transport)) leave_to_backpressure(messages.all(), all);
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
