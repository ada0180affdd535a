#include "icsim/network/components/memo.hpp"

#include <algorithm>

#include "icsim/core/error.hpp"
#include "icsim/network/components/lumps.hpp"
#include "icsim/network/components/player.hpp"
#include "icsim/network/rate/rate_network.hpp"

namespace icsim::components {
namespace {

constexpr std::size_t most_bytes_kept = std::size_t{128} << 20;

/// Abandons a run of packets that has used up its events.
struct OverBudget : std::exception {};

std::size_t size_of(const Solution& solution) {
  std::size_t bytes = solution.arrivals.size() * sizeof(Solution::Arrival);
  for (const ChannelUse& use : solution.channels) bytes += sizeof use + use.spans.size() * sizeof(Span);
  return bytes;
}

Seconds last_arrival(const Solution& solution) {
  return std::ranges::max(solution.arrivals, {}, &Solution::Arrival::time).time;
}

/// A rate network with a clock and totals of its own.
struct RateBench {
  RateBench(const Platform& platform, const Memo::Setup& setup, std::size_t streams)
      : totals({setup.track_capacity}),
        solution{std::vector<Solution::Arrival>(streams)},
        network({platform,
                 clock,
                 totals,
                 [this](const Delivery& delivery) {
                   solution.arrivals[delivery.tag] = {clock.now(), delivery};
                 },
                 {},
                 setup.fidelity == Fidelity::packet}) {}

  Solution finish(Budget& budget) {
    clock.run();
    network.hand_over();
    RunResult result;
    solution.quiet = last_arrival(solution);
    totals.report(result, solution.quiet);
    solution.channels = std::move(result.channels);
    if (network.has_swung()) solution.approximate = swinging_backlogs;
    budget.counts.events += network.steps();
    budget.spend_on_hops(network.work());
    return std::move(solution);
  }

  Clock clock;
  LinkTotals totals;
  Solution solution;
  rate::RateNetwork network;
};

}  // namespace

Solution::Arrival PlacedSolution::arrival(std::size_t stream) const {
  Solution::Arrival placed = solution->arrivals[stream];
  std::size_t& root = placed.delivery.foreign_root;
  if (root != no_index && !channels.empty()) root = channels[root];
  return placed;
}

/// Also numbers the streams' tags, tasks and channels within the component.
std::string Memo::shape_of(std::vector<TimedStream>& streams, PlacedSolution& placed) {
  const Platform& platform = footprints_.platform();
  numbers_.resize(platform.channels().size());
  std::unordered_map<DeviceId, std::uint32_t> devices;
  std::unordered_map<TaskId, std::size_t> tasks;
  std::string shape;
  const auto add_channel = [&](ChannelId id, bool sprays) {
    const Channel& channel = platform.channel(id);
    placed.channels.push_back(id);
    numbers_[id] = static_cast<std::uint32_t>(placed.channels.size());
    append_bytes(shape, footprints_.kind_of(id),
                 devices.try_emplace(channel.to, devices.size()).first->second);
    if (channel.spec->duplex_bandwidth) append_bytes(shape, numbers_[Platform::opposite(id)]);
    // Each port sprays by dice of its own.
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
                 route.sprays);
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

void Memo::renumber(Solution& solution) const {
  const auto number = [&](std::size_t& id) { id = id == no_index ? id : numbers_[id] - 1; };
  for (Solution::Arrival& arrival : solution.arrivals) number(arrival.delivery.foreign_root);
  for (ChannelUse& use : solution.channels) {
    number(use.channel);
    for (StallCause& cause : use.causes) number(cause.root);
    for (Span& span : use.spans) number(span.stall_root);
  }
}

/// The last credits are still on their way back when the last byte arrives. That matters only where a window
/// limits, and only if software does not make the next stream wait as long anyway.
Seconds Memo::quiet_after(const Solution& solution, std::span<const TimedStream> streams) const {
  const Seconds end = last_arrival(solution);
  const Seconds overhead = std::ranges::min(streams, {}, &TimedStream::start).start;
  Seconds tail;
  for (const ChannelUse& use : solution.channels) {
    const Channel& channel = footprints_.platform().channel(use.channel);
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
  std::optional<Player> player;
  const auto on_progress = [&](Seconds now) {
    setup_.on_progress(now);
    if (player->network().events() <= most_events) return;
    budget_.spend_on_packets(player->network().events());
    budget_.counts.events += player->network().events();
    throw OverBudget();
  };
  player.emplace(setup_.fidelity, NetworkSetup{footprints_.platform(),
                                               clock,
                                               {setup_.track_capacity},
                                               [&](const Delivery& delivery) {
                                                 solution.arrivals[delivery.tag] = {clock.now(), delivery};
                                               },
                                               false,
                                               on_progress});
  for (const TimedStream& timed : streams) player->play(timed);
  clock.run();
  RunResult result;
  player->network().report(result);
  solution.channels = std::move(result.channels);
  solution.packet_hops = result.engine.packet_hops;
  solution.quiet = quiet_after(solution, streams);
  budget_.counts.add_work(result.engine);
  if (setup_.fidelity == Fidelity::packet) {
    budget_.spend_on_packets(result.engine.events);
    ++budget_.counts.parts_by_packets;
  }
  return solution;
}

/// Gives nothing if the streams could deadlock.
std::optional<Solution> Memo::by_rates(std::span<const TimedStream> streams) {
  RateBench bench(footprints_.platform(), setup_, streams.size());
  std::vector<rate::RateNetwork::Entry> entries;
  for (const auto& [stream, start] : streams)
    entries.push_back({&bench.network.planner().plan_of(*stream.route), stream, start});
  if (!bench.network.add(entries)) return std::nullopt;
  ++budget_.counts.parts_by_rates;
  Solution solution = bench.finish(budget_);
  solution.packet_hops = std::llround(assess(footprints_, streams).packet_hops);
  return solution;
}

std::optional<Solution> Memo::solve_anew(std::span<const TimedStream> streams, std::string_view obstacle) {
  try {
    if (setup_.fidelity != Fidelity::packet) return by_network(streams, INT64_MAX);
    if (!obstacle.empty() && budget_.may_try_packets(assess(footprints_, streams).packet_events)) {
      try {
        return by_network(streams, budget_.packet_events_left());
      } catch (const OverBudget&) {
        // Rates take over below.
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
  } else {
    if (std::optional<Solution> solution = solve_anew(numbered, obstacle)) {
      renumber(*solution);
      bytes_kept_ += size_of(*solution);
      placed.solution = std::make_shared<const Solution>(std::move(*solution));
    }
    bytes_kept_ += shape.size();
    if (bytes_kept_ > most_bytes_kept) {
      solutions_.clear();
      bytes_kept_ = 0;
    }
    solutions_.emplace(std::move(shape), placed.solution);
  }
  for (const ChannelId id : placed.channels) numbers_[id] = 0;
  return placed;
}

PlacedSolution Memo::solve_lumped(Batch& batch, Claims& claims) {
  const Lumps& lumps = lump(batch, footprints_, claims);
  RateBench bench(footprints_.platform(), setup_, lumps.classes.size());
  const std::vector<rate::FlowPlan> plans = plan_lumps(batch, claims, bench.network.planner());
  std::vector<rate::RateNetwork::Entry> entries;
  double packet_hops = 0;
  for (const std::vector<std::size_t>& members : lumps.classes) {
    const Stream& first = batch.streams[members.front()];
    Stream wide{.tag = entries.size()};
    for (const std::size_t i : members) wide.size += batch.streams[i].size;
    if (first.cap) wide.cap = *first.cap * members.size();
    packet_hops += wide.size.real() * footprints_.of(*first.route).packet_hops;
    entries.push_back({&plans[entries.size()], wide, batch.wait_of(members.front(), *first.route)});
  }
  bench.network.add(entries);
  ++budget_.counts.parts_lumped;
  Solution solution = bench.finish(budget_);
  for (Solution::Arrival& arrival : solution.arrivals) arrival.delivery.is_lumped = true;
  const std::vector<Solution::Arrival> by_class = std::exchange(solution.arrivals, {});
  solution.arrivals.resize(batch.streams.size());
  for (std::size_t like = 0; like < by_class.size(); ++like) {
    for (const std::size_t i : lumps.classes[like]) solution.arrivals[i] = by_class[like];
  }
  solution.packet_hops = setup_.fidelity == Fidelity::packet ? std::llround(packet_hops) : 0;
  solution.approximate = lumped_links;
  return {std::make_shared<const Solution>(std::move(solution))};
}

}  // namespace icsim::components
