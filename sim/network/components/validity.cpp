#include "icsim/network/components/validity.hpp"

#include <bit>
#include <set>

#include "icsim/core/random.hpp"
#include "icsim/platform/flow_control.hpp"

namespace icsim::components {
namespace {

/// Streams are long enough for rates if they last this many blurs. The second limit applies beside other
/// streams that are long.
constexpr double least_blurs = 30;
constexpr double least_blurs_beside_long = 10;
/// The slices of a chained stream follow each other, so the links' state carries over from one to the next. A
/// slice may therefore be shorter.
constexpr double least_blurs_of_a_slice = 3;
/// Rates time streams that cannot fill a link to within about a packet, so such streams must last this many
/// packet times.
constexpr double least_packet_times = 100;
/// The mean stream must have this many packets. With fewer, its time depends on the turn that it happens to
/// have in round robin.
constexpr double least_packets = 128;
/// A sender that paces at least 16 streams at once is a *crowd*, and needs only 1,024 packets in all.
constexpr double least_streams_in_crowd = 16;
constexpr double least_packets_in_crowd = 1024;
/// Packets wait for each other even at a port that is not congested, so a buffer must have this many packets
/// to spare.
constexpr double least_spare_packets = 1.99;
/// After each change, a skip needs about this many packets of every stream on every hop.
constexpr double packets_to_settle = 300;

/// Packets get slower to simulate once their ports outgrow the processor's cache, by up to the factor
/// `most_slowness`.
constexpr double ports_in_cache = 2000;
constexpr double most_slowness = 5;

/// Rates see only a buffer's mean level. That stands for PFC only if the level is at least this many times
/// its swing between pauses.
constexpr int least_swings = 4;
/// Likewise, a buffer must hold this many batches of credit beyond its bandwidth-delay product.
constexpr int least_spare_batches = 12;

/// Gives how far a buffer's level moves between a pause and the next.
Bytes swing_of(const Channel& channel, const PauseLevels& levels) {
  return levels.xoff - levels.xon + channel.bdp() + channel.spec->pfc.response;
}

/// Gives the reason why rates are not valid on this channel, or an empty string if they are. `next` is null
/// where the data ends or is cut into new packets.
std::string_view obstacle_at(const Platform& platform, const Channel& channel, const Channel* next,
                             bool is_last) {
  if (channel.pool > Bytes()) return "a switch has a shared buffer pool";
  if (channel.spec->dcqcn) return "connections have congestion control";
  if (lacks_headroom(channel)) return "a buffer has too little headroom, and may overflow";
  if (channel.pause &&
      channel.pause->xon < (is_last ? Bytes() : swing_of(channel, *channel.pause) * least_swings))
    return "pauses swing a buffer's level by much of what it holds";
  if (channel.stall_per_round_trip(next) > Seconds())
    return "a buffer is smaller than its bandwidth-delay product";
  if (channel.spec->duplex_bandwidth) return "a link has a duplex limit";
  if (channel.spec->virtual_channels > 1) return "a link has several virtual channels";
  if (is_last) return {};
  if (platform.device(channel.to).queueing == Queueing::fifo) return "a switch has fifo queues";
  if (!channel.buffer) return "a buffer is unbounded";
  const Bytes spare = channel.window().value_or(max_size) - channel.bdp();
  if (channel.spec->credit_batch > Bytes() && spare < channel.spec->credit_batch * least_spare_batches)
    return "credits return in batches that are large beside the buffer";
  return spare / channel.spec->format.full_packet() < least_spare_packets
             ? "a buffer has less than two packets to spare beyond its bandwidth-delay product"
             : "";
}

void judge_path(const Platform& platform, const Hops& hops, Footprint& footprint) {
  Seconds blur;
  for (auto hop = hops.begin(); hop != hops.end(); ++hop) {
    const Channel& channel = platform.channel(hop->channel);
    const bool is_last = hop + 1 == hops.end() || hop[1].joint == Joint::another_branch;
    const Channel* next = hop + 1 != hops.end() && hop[1].joint == Joint::continues
                              ? &platform.channel(hop[1].channel)
                              : nullptr;
    if (footprint.obstacle.empty()) footprint.obstacle = obstacle_at(platform, channel, next, is_last);
    const Seconds filling = channel.window().value_or(Bytes()) / (channel.spec->bandwidth * channel.speed);
    if (!is_last) blur += Seconds(std::sqrt(filling.value() * channel.round_trip.value()));
    footprint.blur = std::max(footprint.blur, channel.round_trip);
    if (channel.pool > Bytes() || channel.stall_per_round_trip() > Seconds())
      footprint.credit_tail = std::max(footprint.credit_tail, channel.credit_return);
    if (next == nullptr || hop == hops.begin()) continue;
    const bool gathers =
        platform.channel(hop[-1].channel).spec->format.payload < channel.spec->format.payload;
    if (channel.count >= 2 * next->count || (gathers && channel.count >= next->count))
      footprint.narrowings.push_back({narrow(hop[-1].channel), narrow(hop->channel), narrow(hop[1].channel)});
  }
  footprint.blur = std::max(footprint.blur, blur);
}

/// Says whether each sender paces many streams, which then act as one long stream however short each is.
bool is_paced_crowd(std::span<const TimedStream> streams, double packets, double count) {
  if (!std::ranges::all_of(
          streams, [](const TimedStream& timed) { return timed.stream.cap && !timed.stream.is_slice; }))
    return false;
  std::set<ChannelId> firsts;
  double senders = 0;
  for (const auto& [stream, start] : streams) {
    const Hop& first = stream.route->paths.front().hops.front();
    if (firsts.insert(first.channel).second) senders += stream.route->width_of(first);
  }
  return count >= least_streams_in_crowd * senders && packets >= least_packets_in_crowd * senders;
}

/// Says whether the streams form convoys that a buffer does not cover. Senders that start together go through
/// their streams in step. Where several then send to the same place over one ganged link or NIC, their
/// packets arrive as a *convoy* and leave one by one, and that wait lengthens the credit loop. Rates see only
/// the mean, so they are wrong if the buffer does not cover the longer loop.
bool form_convoys(Footprints& footprints, std::span<const TimedStream> streams) {
  // Routes that stand for classes of streams do not say which senders are in step, so the code that made them
  // must judge that.
  const auto narrows = [&](const TimedStream& timed) {
    return !footprints.of(*timed.stream.route).narrowings.empty();
  };
  if (footprints.has_copies() || std::ranges::none_of(streams, narrows)) return false;
  struct Gang {
    Rate offered;
    std::size_t longest_convoy = 0;
    ChannelId next = 0;
  };
  const auto first_channel = [](const Stream& stream) {
    return stream.route->paths.front().hops.front().channel;
  };
  std::unordered_map<ChannelId, std::size_t> streams_of;
  std::vector<std::size_t> turns;
  turns.reserve(streams.size());
  for (const TimedStream& timed : streams) turns.push_back(streams_of[first_channel(timed.stream)]++);

  std::unordered_map<ChannelId, Gang> gangs;
  // This counts the streams in each convoy. The key is a hash of the place, the stream's turn at its sender
  // and its start.
  std::unordered_map<std::uint64_t, std::size_t> convoys;
  convoys.reserve(streams.size());
  for (std::size_t i = 0; i < streams.size(); ++i) {
    const Stream& stream = streams[i].stream;
    const Footprint& footprint = footprints.of(*stream.route);
    for (const std::array<std::uint32_t, 3>& place : footprint.narrowings) {
      const double share =
          std::ranges::find(footprint.crossings, place[1], &Footprint::Crossing::channel)->share;
      const std::uint64_t convoy =
          scramble(scramble(scramble(place[0], place[1]), place[2]),
                   scramble(turns[i], std::bit_cast<std::uint64_t>(streams[i].start.value())));
      Gang& gang = gangs[place[1]];
      gang = {gang.offered + stream.route->rate * share / streams_of[first_channel(stream)],
              std::max(gang.longest_convoy, ++convoys[convoy]), place[2]};
    }
  }
  const Platform& platform = footprints.platform();
  return std::ranges::any_of(gangs, [&](const auto& entry) {
    const auto& [id, gang] = entry;
    const Channel& channel = platform.channel(id);
    // A NIC that n senders share also gathers their packets for the n receivers behind another, and sends
    // them in a row.
    const std::size_t packets = gang.longest_convoy * (channel.count > 1 ? 1 : gang.longest_convoy);
    const Seconds wait =
        channel.spec->format.payload * (packets - 1) / platform.channel(gang.next).payload_rate();
    const double load = std::min(1.0, gang.offered / channel.payload_rate());
    return gang.longest_convoy > 1 && channel.spec->bandwidth * ((channel.round_trip + wait) * load) >
                                          channel.window().value_or(max_size);
  });
}

}  // namespace

void judge_route(const Platform& platform, const Route& route, Footprint& footprint) {
  if (route.sprays) footprint.obstacle = "a switch sprays packets at random";
  if (route.adapts) footprint.obstacle = "a switch routes adaptively";
  for (const Path& path : route.paths) judge_path(platform, path.hops, footprint);
  std::ranges::sort(footprint.narrowings);
  footprint.narrowings.erase(std::unique(footprint.narrowings.begin(), footprint.narrowings.end()),
                             footprint.narrowings.end());
}

Assessment assess(Footprints& footprints, std::span<const TimedStream> streams) {
  Assessment all;
  std::set<std::pair<Bytes, Seconds>> changes;
  std::size_t channels = 0;
  for (const auto& [stream, start] : streams) {
    const Footprint& footprint = footprints.of(*stream.route);
    if (all.obstacle.empty()) all.obstacle = footprint.obstacle;
    all.blur = std::max(all.blur, footprint.blur);
    all.hops += footprint.hops;
    channels += std::max(footprint.hops, footprint.channels);
    all.packet_hops += stream.size.real() * footprint.packet_hops;
    changes.emplace(stream.size, start);
  }
  all.packet_events =
      std::min(all.packet_hops, static_cast<double>(changes.size() * channels) * packets_to_settle);
  return all;
}

bool can_afford_packets(Footprints& footprints, const Budget& budget, std::span<const TimedStream> streams,
                        std::string_view obstacle) {
  if (footprints.has_copies()) return false;
  const Assessment assessment = assess(footprints, streams);
  if (!budget.may_try_packets(assessment.packet_events)) return false;
  if (obstacle != too_short) return true;
  // Short streams end before they could be skipped, so what they cost is known, and no try need be wasted.
  const std::size_t ports = footprints.count_channels(streams);
  const double slowness = std::clamp(static_cast<double>(ports) / ports_in_cache, 1.0, most_slowness);
  return assessment.packet_events * slowness <= static_cast<double>(budget.packet_events_left());
}

bool are_paced_apart(Footprints& footprints, std::span<const TimedStream> streams) {
  for (const auto& [stream, start] : streams) {
    const Footprint& footprint = footprints.of(*stream.route);
    if (!stream.cap || stream.size.real() < footprint.packet.real() * 8 * stream.route->copies ||
        start + stream.size / *stream.cap < footprint.packet_time * least_packet_times)
      return false;
  }
  bool can_fill = false;
  const auto cap_of = [](const Stream& stream) { return stream.cap.value_or(Rate()).value(); };
  footprints.for_each_load(streams, cap_of, [&](ChannelId id, double offered) {
    can_fill = can_fill || Rate(offered) > footprints.platform().channel(id).payload_rate() * (1 + 1e-4);
  });
  return !can_fill && (streams.size() == 1 || !form_convoys(footprints, streams));
}

std::string_view why_not_rates(Footprints& footprints, std::span<const TimedStream> streams,
                               bool is_beside_long) {
  Seconds blur;
  double packets = 0;
  double count = 0;
  for (const auto& [stream, start] : streams) {
    blur = std::max(blur, footprints.of(*stream.route).blur);
    count += stream.route->copies;
    const ChannelId first = stream.route->paths.front().hops.front().channel;
    packets += stream.size / footprints.platform().channel(first).spec->format.payload;
  }
  const bool is_crowd = is_paced_crowd(streams, packets, count);
  if (packets < least_packets * count && !is_crowd) return too_short;
  const double blurs = streams.front().stream.is_slice ? least_blurs_of_a_slice
                       : is_beside_long || is_crowd    ? least_blurs_beside_long
                                                       : least_blurs;
  if (footprints.least_duration(streams) < blur * blurs) return too_short;
  return streams.size() > 1 && form_convoys(footprints, streams)
             ? "packets arrive in convoys that a buffer does not cover"
             : "";
}

}  // namespace icsim::components
