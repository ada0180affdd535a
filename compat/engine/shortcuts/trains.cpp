#include "icsim/engine/shortcuts/trains.hpp"

#include <algorithm>
#include <set>

namespace icsim {
namespace {

constexpr Bytes train_size{4096};
constexpr std::size_t least_messages = 200;
constexpr std::int64_t least_packet_hops = 8'000'000;
constexpr std::int64_t too_many_packet_hops = 1'000'000'000;
/// A train's own time must vanish beside that of the round.
constexpr std::int64_t least_trains_on_busiest_link = 1000;

std::int64_t packet_hops_of(const Platform& platform, std::span<const RoutedMessage> messages) {
  std::int64_t hops = 0;
  for (const RoutedMessage& message : messages) {
    for (const Hop& hop : message.route->paths.front().hops)
      hops += pieces_to_cover(message.size, platform.channel(hop.channel).spec->format.payload);
  }
  return hops;
}

bool are_plain(const Platform& platform, const std::vector<ChannelId>& channels) {
  return std::ranges::all_of(channels, [&](ChannelId id) {
    const Channel& channel = platform.channel(id);
    const Device& receiver = platform.device(channel.to);
    return channel.stall_per_round_trip() == Seconds() && receiver.buffer_pool == Bytes() &&
           receiver.queueing == Queueing::voq;
  });
}

/// Streams that cross three levels of switches on sampled paths never settle, so nothing can be skipped. With
/// no incast, sharing each link evenly is then as good an answer, and for the largest parts the only one.
bool suits_fluid(const Platform& platform, std::span<const RoutedMessage> messages,
                 const std::vector<ChannelId>& channels) {
  std::set<DeviceId> receivers;
  bool has_sampled_paths = false;
  for (const RoutedMessage& message : messages) {
    receivers.insert(platform.channel(message.route->paths.front().hops.back().channel).to);
    has_sampled_paths |= message.route->paths.size() >= max_paths;
  }
  const std::int64_t hops = packet_hops_of(platform, messages);
  const bool never_settles =
      has_sampled_paths && receivers.size() == messages.size() && hops >= least_packet_hops;
  return (never_settles || (messages.size() >= least_messages && hops >= too_many_packet_hops)) &&
         are_plain(platform, channels);
}

bool suits_trains(const Platform& platform, std::span<const RoutedMessage> messages,
                  const std::vector<ChannelId>& channels) {
  if (messages.size() < least_messages || packet_hops_of(platform, messages) < least_packet_hops)
    return false;
  std::unordered_map<ChannelId, double> bytes_by_sub_link;
  double busiest = 0;
  for (const RoutedMessage& message : messages) {
    const Path& path = message.route->paths.front();
    const ChannelId first = path.hops.front().channel;
    busiest =
        std::max(busiest, bytes_by_sub_link[first] += message.size.real() * path.share /
                                                      static_cast<double>(platform.channel(first).count));
  }
  return busiest >= (train_size * least_trains_on_busiest_link).real() && are_plain(platform, channels);
}

}  // namespace

Solution solve_in_trains_if_long(const SolverSetup& setup, std::span<const RoutedMessage> messages,
                                 const std::vector<ChannelId>& channels) {
  if (setup.fidelity == Fidelity::packet && setup.allows_fluid &&
      suits_fluid(setup.platform, messages, channels)) {
    Solution solution = solve_alone(
        {setup.platform, Fidelity::analytic, setup.track_budget, setup.on_progress}, messages, channels);
    solution.counts.packet_hops = packet_hops_of(setup.platform, messages);
    solution.counts.parts_as_fluid = 1;
    return solution;
  }
  if (setup.fidelity != Fidelity::packet || !suits_trains(setup.platform, messages, channels))
    return solve_alone(setup, messages, channels);
  Platform coarse = setup.platform;
  bool has_trains = false;
  for (const ChannelId id : channels) {
    const Channel& channel = setup.platform.channel(id);
    const std::int64_t packets =
        channel.is_drain() ? 1 : whole_pieces(train_size, channel.spec->format.payload);
    if (packets > 1) coarse.couple_packets(id, packets);
    has_trains = has_trains || packets > 1;
  }
  Solution solution =
      solve_alone({coarse, setup.fidelity, setup.track_budget, setup.on_progress}, messages, channels);
  solution.counts.packet_hops = packet_hops_of(setup.platform, messages);
  solution.counts.parts_in_trains = has_trains ? 1 : 0;
  for (ChannelUse& use : solution.channels) {
    const Bytes buffer = setup.platform.channel(channels[use.channel]).window().value_or(max_size);
    for (Bytes* level : {&use.peak_buffered, &use.peak_in_flight}) *level = std::min(*level, buffer);
    for (Span& span : use.spans) {
      for (Bytes* level : {&span.buffered, &span.in_flight}) *level = std::min(*level, buffer);
    }
  }
  return solution;
}

}  // namespace icsim
