#include "icsim/network/components/memo.hpp"

#include <algorithm>
#include <memory_resource>

#include "icsim/core/error.hpp"
#include "icsim/network/components/rate_bench.hpp"
#include "icsim/network/components/stream_injector.hpp"

namespace icsim::components {
namespace {

constexpr std::size_t most_bytes_kept = std::size_t{128} << 20;

/// This exception abandons a run of packets that has used up its events.
struct OverBudget : std::exception {};

std::size_t size_of(const Solution& solution) {
  std::size_t bytes = solution.arrivals.size() * sizeof(Solution::Arrival);
  bytes += solution.channels.size() * sizeof(ChannelUse);
  for (const Drawing& drawing : solution.drawings ? *solution.drawings : std::span<const Drawing>())
    bytes += drawing.shape.size() * sizeof(Span);
  return bytes;
}

}  // namespace

/// Gives the component's shape, which is its key in the memo. It also renumbers the streams' tags and tasks,
/// and numbers their channels, within the component.
std::string Memo::shape_of(std::vector<TimedStream>& streams, PlacedSolution& placed) {
  const Platform& platform = footprints_.platform();
  numbers_.resize(platform.channels().size());
  // Most components are tiny, so their tables fit in this buffer and need no allocation.
  std::array<std::byte, 2048> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::unordered_map<DeviceId, std::uint32_t> devices(&memory);
  std::pmr::unordered_map<TaskId, std::size_t> tasks(&memory);
  const std::size_t first_hops = footprints_.of(*streams.front().stream.route).crossings.size();
  placed.channels.reserve(first_hops);
  std::string shape;
  shape.reserve(room.size() / 4);
  const auto add_channel = [&](ChannelId id, bool sprays) {
    const Channel& channel = platform.channel(id);
    placed.channels.push_back(id);
    numbers_[id] = static_cast<std::uint32_t>(placed.channels.size());
    append_bytes(
        shape, footprints_.kind_of(id),
        devices.try_emplace(footprints_.bundles().first_like(channel.to), devices.size()).first->second);
    if (channel.spec->duplex_bandwidth) append_bytes(shape, numbers_[Platform::opposite(id)]);
    // Each port sprays by random numbers of its own, so the channel's id is part of the shape.
    if (sprays) append_bytes(shape, id);
  };
  for (std::size_t i = 0; i < streams.size(); ++i) {
    Stream& stream = streams[i].stream;
    const Route& route = *stream.route;
    const auto [task, is_new] = tasks.try_emplace(stream.task, tasks.size());
    if (is_new) placed.tasks.push_back(stream.task);
    stream.task = task->second;
    stream.tag = i;
    append_bytes(shape, stream.size, route.paths.size() > 1 || route.sprays ? stream.salt : 0, stream.task,
                 stream.cap.value_or(Rate()), to_picoseconds(streams[i].start), route.paths.size(),
                 route.sprays, route.adapts, route.copies);
    for (const Path& path : route.paths) {
      append_bytes(shape, path.share, static_cast<std::uint32_t>(path.hops.size()));
      for (const Hop& hop : path.hops) {
        append_bytes(shape, numbers_[hop.channel], static_cast<std::uint16_t>(hop.virtual_channel),
                     hop.joint);
        if (numbers_[hop.channel] == 0) add_channel(hop.channel, route.sprays);
      }
    }
  }
  return shape;
}

/// Packets use the single channels of each bundle, so those get numbers too.
void Memo::number_members(PlacedSolution& placed) {
  const Bundles& bundles = footprints_.bundles();
  for (std::size_t i = 0, end = placed.channels.size(); i < end; ++i) {
    if (bundles.width_of(placed.channels[i]) == 1) continue;
    for (const ChannelId id : bundles.members_of(placed.channels[i]).subspan(1)) {
      placed.channels.push_back(id);
      numbers_[id] = static_cast<std::uint32_t>(placed.channels.size());
    }
  }
}

void Memo::renumber(Solution& solution) const {
  const auto number = [&](std::size_t& id) { id = id == no_index ? id : numbers_[first_channel_of(id)] - 1; };
  for (Solution::Arrival& arrival : solution.arrivals) {
    number(arrival.delivery.foreign_root);
    number(arrival.delivery.stalled_link);
  }
  for (ChannelUse& use : solution.channels) {
    number(use.channel);
    for (StallCause& cause : use.causes) number(cause.root);
    for (TaskStall& stall : use.task_stalls) number(stall.root);
  }
  for (Drawing& drawing : solution.drawings ? *solution.drawings : std::span<Drawing>()) {
    std::ranges::for_each(drawing.numbers, number);
    std::ranges::for_each(drawing.roots, number);
  }
}

/// Gives the time from which the links behave as if they had been idle. The last credits are still on their
/// way back when the last byte arrives. That matters only where a window limits the rate, and only if
/// software does not make the next stream wait as long anyway.
Seconds Memo::quiet_after(const Solution& solution, std::span<const TimedStream> streams) const {
  const Seconds end = solution.last_arrival();
  const Seconds overhead = std::ranges::min(streams, {}, &TimedStream::start).start;
  Seconds tail;
  for (const ChannelUse& use : solution.channels) {
    const Channel& channel = footprints_.platform().channel(first_channel_of(use.channel));
    const bool runs_short =
        channel.pool > Bytes() || (channel.stall_per_round_trip() > Seconds() &&
                                   use.peak_in_flight * 2 > channel.buffer.value_or(max_size));
    if (runs_short) tail = std::max(tail, channel.credit_return - overhead);
  }
  return setup_.fidelity == Fidelity::packet && tail > end / 500 ? end + tail : end;
}

Solution Memo::by_network(std::span<const TimedStream> streams, std::int64_t most_events) {
  Solution solution{std::vector<Solution::Arrival>(streams.size())};
  Clock clock;
  std::optional<StreamInjector> injector;
  const auto on_progress = [&](Seconds now) {
    setup_.on_progress(now);
    if (injector->network().events() <= most_events) return;
    budget_.spend_on_packets(injector->network().events());
    budget_.counts.events += injector->network().events();
    throw OverBudget();
  };
  injector.emplace(setup_.fidelity,
                   NetworkSetup{footprints_.platform(),
                                clock,
                                budget_of_component(setup_.has_timeline, footprints_.count_channels(streams)),
                                [&](const Delivery& delivery) {
                                  solution.arrivals[delivery.tag] = {clock.now(), delivery};
                                },
                                false,
                                on_progress,
                                {},
                                &footprints_.bundles()});
  for (const TimedStream& timed : streams) injector->inject(timed);
  clock.run();
  RunResult result;
  injector->network().report(result);
  solution.channels = std::move(result.channels);
  if (setup_.has_timeline) solution.drawings = std::make_shared<Drawings>(take_drawings(solution.channels));
  solution.packet_hops = result.engine.packet_hops;
  if (!result.approximate.empty()) solution.approximate = result.approximate.front();
  solution.quiet = quiet_after(solution, streams);
  budget_.counts.add_work(result.engine);
  solution.is_by_packets = setup_.fidelity == Fidelity::packet;
  if (solution.is_by_packets) {
    budget_.spend_on_packets(result.engine.events);
    ++budget_.counts.parts_by_packets;
  }
  return solution;
}

/// Solves the streams as rates. The result is empty if they could deadlock.
std::optional<Solution> Memo::by_rates(std::span<const TimedStream> streams) {
  std::optional<Solution> solution = solve_by_rates(footprints_, budget_, streams, setup_.has_timeline);
  if (!solution) return std::nullopt;
  ++budget_.counts.parts_by_rates;
  solution->packet_hops = std::llround(assess(footprints_, streams).packet_hops);
  return solution;
}

std::optional<Solution> Memo::solve_anew(std::span<const TimedStream> streams, std::string_view obstacle) {
  try {
    if (setup_.fidelity != Fidelity::packet) return by_network(streams, INT64_MAX);
    if (!obstacle.empty() && can_afford_packets(footprints_, budget_, streams, obstacle)) {
      try {
        return by_network(streams, budget_.packet_events_left());
      } catch (const OverBudget&) {
        // Packets have cost too much, so rates take over below.
      }
    }
    std::optional<Solution> solution = by_rates(streams);
    if (!solution) return by_network(streams, INT64_MAX);
    if (!obstacle.empty()) solution->approximate = rates_in_place_of_packets(obstacle);
    return solution;
  } catch (const Error& error) {
    if (error.status() == ExitStatus::failed) throw;
    return std::nullopt;
  }
}

PlacedSolution Memo::solve(std::span<const TimedStream> streams, std::string_view obstacle) {
  PlacedSolution placed;
  std::vector<TimedStream> numbered(streams.begin(), streams.end());
  std::string shape = shape_of(numbered, placed);
  append_bytes(shape, obstacle.empty() && setup_.fidelity == Fidelity::packet);
  if (const auto known = solutions_.find(shape); known != solutions_.end()) {
    ++budget_.counts.parts_folded;
    placed.solution = known->second;
    if (placed.solution && placed.solution->is_by_packets) number_members(placed);
  } else {
    if (std::optional<Solution> solution = solve_anew(numbered, obstacle)) {
      if (solution->is_by_packets) number_members(placed);
      renumber(*solution);
      bytes_kept_ += size_of(*solution);
      placed.solution = std::make_shared<const Solution>(std::move(*solution));
    }
    bytes_kept_ += shape.size();
    if (bytes_kept_ > most_bytes_kept) {
      solutions_.clear();
      bytes_kept_ = 0;
    }
    solutions_.emplace(shape, placed.solution);
  }
  for (ChannelId& id : placed.channels) {
    numbers_[id] = 0;
    if (placed.solution && !placed.solution->is_by_packets) id = number_of_bundle(footprints_.bundles(), id);
  }
  return placed;
}

}  // namespace icsim::components
