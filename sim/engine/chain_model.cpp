#include "icsim/engine/chain_model.hpp"

#include <algorithm>
#include <unordered_set>

namespace icsim {
namespace {

using components::Footprint;

/// A chain is sent slice by slice only if its streams that need packets have at most this many packet hops.
constexpr double most_packet_hops = 10e6;
/// Streams always meet if they send for `least_duty` of the time, or keep within `most_skew` of a slice of
/// each other.
constexpr double least_duty = 0.97;
constexpr double most_skew = 0.05;
/// Slices are alike if their backlogs, and their stalls, differ by less than these shares of a slice.
constexpr double most_growth = 0.02;
constexpr double most_head_start = 0.05;
/// If the network adds less than this share to a chain's time, one sample of its transits is good enough.
constexpr double slight_lateness = 0.005;

/// Gives the time that the last packet of a slice may spend on its hops, beyond the route's latency.
Seconds packet_times(const Platform& platform, const Route& route) {
  Seconds sum;
  for (const Hop& hop : route.paths.front().hops) {
    const Channel& channel = platform.channel(hop.channel);
    if (!channel.is_drain()) sum += channel.spec->format.payload / channel.payload_rate() * channel.live;
  }
  return sum;
}

template <class Visit>
void for_each_use(const components::SolvedBatch& solved, Visit visit) {
  for (const components::PlacedSolution& part : solved.parts) {
    for (const ChannelUse& use : part.solution->channels)
      visit(part.channels.empty() ? use.channel : part.channels[use.channel], use);
  }
}

template <class Visit>
void for_each_hop(const Route& route, Bytes payload, Visit visit) {
  if (payload == Bytes()) return;
  std::vector<std::int64_t> dealt;
  deal(route.paths, std::abs(payload.value()), 0, dealt);
  for (std::size_t i = 0; i < dealt.size(); ++i) {
    for (const Hop& hop : dealt[i] > 0 ? std::span(route.paths[i].hops) : std::span<const Hop>())
      visit(hop.channel, Bytes(payload < Bytes() ? -dealt[i] : dealt[i]));
  }
}

/// Gives one number for both directions of a link that has a duplex limit, since they share it.
ChannelId shared_link(const Platform& platform, ChannelId id) {
  return platform.channel(id).spec->duplex_bandwidth ? id / 2 * 2 : id;
}

/// Gives the links that stalled, or were offered more than they carry.
std::unordered_set<ChannelId> contested_links(components::Footprints& footprints,
                                              const components::Batch& batch,
                                              const components::SolvedBatch& solved) {
  const Platform& platform = footprints.platform();
  std::unordered_set<ChannelId> contested;
  std::unordered_map<ChannelId, Rate> both_ways;
  const auto cap_of = [](const Stream& stream) { return stream.cap.value_or(Rate()).value(); };
  footprints.for_each_load(batch.moving(), cap_of, [&](ChannelId id, double load) {
    const Channel& channel = platform.channel(id);
    const Rate offered =
        channel.spec->duplex_bandwidth ? both_ways[shared_link(platform, id)] += Rate(load) : Rate(load);
    if (offered > channel.payload_rate() * 1.01) contested.insert(shared_link(platform, id));
  });
  for_each_use(solved, [&](ChannelId id, const ChannelUse& use) {
    if (use.stalled > use.busy / 50)
      contested.insert(shared_link(platform, footprints.bundles().first_of(first_channel_of(id))));
  });
  return contested;
}

/// Says whether a second slice of each stream makes some link stall more than the first did, or fills its
/// buffer further. `period` is the time that a slice takes.
bool carries_over(const Bundles& bundles, const components::SolvedBatch& one,
                  const components::SolvedBatch& two, Seconds period) {
  std::unordered_map<ChannelId, const ChannelUse*> firsts;
  for_each_use(one, [&](ChannelId id, const ChannelUse& use) { firsts[id] = &use; });
  bool grows = false;
  for_each_use(two, [&](ChannelId id, const ChannelUse& use) {
    const auto first = firsts.find(id);
    // A short slice may not have reached all of its route's paths.
    if (first == firsts.end()) return;
    const std::size_t width = level_of(id) > 0 ? bundles.width_of(first_channel_of(id)) : 1;
    grows = grows || use.stalled - first->second->stalled * 2 > period * most_head_start ||
            use.peak_buffered - first->second->peak_buffered >
                scaled(first->second->payload / width, most_growth);
  });
  return grows;
}

}  // namespace

/// Measures a sample's sending and transit times, and says whether its slices can finish. If the network
/// holds up a stream, the sample is also sent with two slices, because the first has a head start: it finds
/// the buffers empty.
bool ChainModel::measure(Sample& sample) {
  components::ComponentNetwork& network = context().network;
  const std::int64_t slices = source_.chain().kind_of(sample.members.front()).slices;
  for (const std::uint32_t i : sample.members) {
    Stream stream = batch()->streams[i];
    const Pace pace{Bytes(pieces_to_cover(stream.size, Bytes(slices))), {}, unhindered_[i].sending.time};
    stream.size = pace.size;
    stream.cap = pace.cap();
    sample.batch.streams.push_back(stream);
    sample.batch.delays.push_back(unhindered_[i].delay + (stream.cap ? Seconds() : pace.sending));
  }
  sample.solved = network.solve_alone(sample.batch);
  if (!sample.solved) return false;
  std::shared_ptr<components::SolvedBatch> doubled;
  Seconds period;
  for (std::size_t n = 0; n < sample.members.size(); ++n) {
    HopTimes& hop = measured_[sample.members[n]];
    const Route& route = *sample.batch.streams[n].route;
    const Seconds arrival = sample.solved->arrivals[n].time;
    const Seconds late = arrival - hop.delay - route.latency - hop.sending.time * 1.002;
    if (slices > 1 && late > Seconds() && late > packet_times(context().routes.platform(), route)) {
      if (!doubled) {
        components::Batch twice{.streams = sample.batch.streams, .delays = sample.batch.delays};
        for (Stream& stream : twice.streams) stream.size = stream.size * 2;
        if (!(doubled = network.solve_alone(twice))) return false;
      }
      hop.sending.time = std::max(hop.sending.time, doubled->arrivals[n].time - arrival);
    }
    hop.transit = std::max(Seconds(), arrival - hop.delay - hop.sending.time);
    period = std::max(period, hop.sending.time);
  }
  sample.leaves_backlog =
      doubled && carries_over(network.footprints().bundles(), *sample.solved, *doubled, period);
  return true;
}

/// In a sample all streams send at once, so their packets queue behind each other. Streams that start at
/// different times in the chain do not meet in that way, and their transits are measured again, as they
/// start.
void ChainModel::measure_transits_apart(const Sample& sample) {
  components::Batch apart{.streams = sample.batch.streams};
  for (std::size_t n = 0; n < sample.members.size(); ++n) {
    const std::uint32_t i = sample.members[n];
    if (!apart.streams[n].cap || measured_[i].sending.time > unhindered_[i].sending.time) return;
    apart.delays.push_back(batch()->delays[i]);
  }
  const auto [first, last] = std::ranges::minmax(apart.delays);
  if (last - first <= std::ranges::max(sample.batch.delays)) return;
  const std::shared_ptr<components::SolvedBatch> solved = context().network.solve_alone(apart);
  for (std::size_t n = 0; solved && n < sample.members.size(); ++n) {
    HopTimes& hop = measured_[sample.members[n]];
    hop.transit = std::max(Seconds(), solved->arrivals[n].time - apart.delays[n] - hop.sending.time);
  }
}

/// Says whether a sample stands for every slice of its phase. All streams of a sample send at once, which
/// matches the chain if those that compete for a link always send together.
bool ChainModel::stands_for_all(const Sample& sample, const Timetable& timetable) const {
  components::Footprints& footprints = context().network.footprints();
  const std::unordered_set<ChannelId> contested = contested_links(footprints, sample.batch, *sample.solved);
  if (contested.empty()) return true;
  std::unordered_map<ChannelId, std::vector<std::uint32_t>> competitors;
  Seconds start = max_simulated_time;
  Seconds end;
  for (std::size_t n = 0; n < sample.members.size(); ++n) {
    for (const Footprint::Crossing& crossing : footprints.of(*sample.batch.streams[n].route).crossings) {
      if (const ChannelId link = shared_link(footprints.platform(), crossing.channel);
          contested.contains(link))
        competitors[link].push_back(sample.members[n]);
    }
    start = std::min(start, timetable.first_starts[sample.members[n]]);
    end = std::max(end, timetable.last_arrivals[sample.members[n]].time);
  }
  const std::int64_t slices = source_.chain().kind_of(sample.members.front()).slices;
  return std::ranges::all_of(competitors, [&](const auto& entry) {
    const std::vector<std::uint32_t>& streams = entry.second;
    return std::ranges::all_of(streams, [&, other = streams.front()](std::uint32_t i) {
      const Seconds sending = measured_[i].sending.time;
      const double skew =
          std::abs((timetable.first_starts[i] - timetable.first_starts[other]) / sending) +
          std::abs((timetable.last_arrivals[i].time - timetable.last_arrivals[other].time) / sending);
      return sending * slices >= (end - start) * least_duty || skew <= most_skew;
    });
  });
}

void ChainModel::forget_samples() {
  for (const Sample& sample : std::exchange(samples_, {}))
    sample.solved->arrivals = std::vector<components::Solution::Arrival>();
  measured_ = std::vector<HopTimes>();
}

std::optional<RoundModel::Alone> ChainModel::solve() {
  // A sample of *waves*, which are the sends of NCCL's all-to-all that run at once, is approximate anyway.
  // Mean rates take one solution, where a timetable may take three.
  if (messages().ranking().averages_over != nullptr) return at_mean_rates();
  samples_.clear();
  needs_slices_ = false;
  measured_ = unhindered_;
  for (std::vector<std::uint32_t>& members : phases_of(source_.chain())) {
    if (!measure(samples_.emplace_back(Sample{std::move(members)}))) return std::nullopt;
    if (samples_.back().leaves_backlog) break;
  }
  if (!samples_.back().leaves_backlog) {
    const Timetable timetable = source_.timetable_of(measured_);
    if (std::ranges::all_of(samples_,
                            [&](const Sample& sample) { return stands_for_all(sample, timetable); })) {
      const bool is_late = timetable.end().time > unhindered_end_ * (1 + slight_lateness);
      for (const Sample& sample : is_late ? samples_ : std::span<const Sample>())
        measure_transits_apart(sample);
      Alone made = is_late ? by_timetable(source_.timetable_of(measured_)) : by_timetable(timetable);
      // If slices cannot be afforded now they never can be, and only sending them would need the samples
      // again.
      if (!can_afford_slices()) forget_samples();
      return made;
    }
  }
  forget_samples();
  needs_slices_ = can_afford_slices();
  if (needs_slices_) return std::nullopt;
  context().network.budget().admit(components::unaffordable_slices);
  return at_mean_rates();
}

/// Moves each phase through the network by itself, with every stream at the mean rate of its unhindered
/// timetable. What a stream loses there holds up the later phases, though not its own.
std::optional<RoundModel::Alone> ChainModel::at_mean_rates() {
  const components::Batch& whole = *batch();
  const std::vector<std::vector<std::uint32_t>> phases = phases_of(source_.chain());
  std::vector<std::shared_ptr<components::SolvedBatch>> solved;
  std::vector<Seconds> unhindered_starts(whole.streams.size());
  std::vector<Seconds> late(whole.streams.size());
  for (const std::vector<std::uint32_t>& members : phases) {
    components::Batch phase;
    Seconds first = max_simulated_time;
    for (const std::uint32_t i : members) first = std::min(first, whole.wait_of(i, *whole.streams[i].route));
    for (const std::uint32_t i : members) {
      phase.streams.push_back(whole.streams[i]);
      phase.delays.push_back(unhindered_starts[i] = whole.wait_of(i, *whole.streams[i].route) - first);
    }
    if (!solved.emplace_back(context().network.solve_alone(phase))) return std::nullopt;
    for (std::size_t n = 0; n < members.size(); ++n) {
      const Stream& stream = phase.streams[n];
      const Seconds sending = stream.cap ? stream.size / *stream.cap : Seconds();
      late[members[n]] =
          solved.back()->arrivals[n].time - phase.delays[n] - sending - unhindered_[members[n]].transit;
    }
  }
  const Timetable timetable = source_.timetable_of(unhindered_, late);
  Alone made{.times = no_times()};
  ChainStalls stalls;
  for (std::size_t phase = 0; phase < phases.size(); ++phase) {
    const std::vector<components::Solution::Arrival> arrivals = std::exchange(solved[phase]->arrivals, {});
    for (const components::Solution::Arrival& arrival : arrivals) stalls.add(arrival.delivery);
    Seconds offset = max_simulated_time;
    for (const std::uint32_t i : phases[phase])
      offset = std::min(offset, timetable.first_starts[i] - unhindered_starts[i]);
    for (std::size_t n = 0; n < arrivals.size(); ++n) {
      const std::uint32_t i = phases[phase][n];
      const Delivery delivery = stalls.told_to(arrivals[n].delivery);
      const Seconds arrival = std::max(timetable.last_arrivals[i].time, offset + arrivals[n].time);
      count(i, arrival, delivery, *whole.streams[i].route, made.times);
      made.quiet = std::max(made.quiet, arrival);
    }
    made.commits.push_back({solved[phase], offset});
  }
  return made;
}

RoundModel::Alone ChainModel::by_timetable(const Timetable& timetable) {
  Alone made{.quiet = timetable.end().time, .times = no_times()};
  std::map<ChannelId, Bytes> extras;
  ChainStalls stalls;
  for (const Sample& sample : samples_) {
    const std::int64_t slices = source_.chain().kind_of(sample.members.front()).slices;
    for (const components::Solution::Arrival& arrival : sample.solved->arrivals)
      stalls.add(arrival.delivery, slices);
    Seconds offset = max_simulated_time;
    Seconds end;
    for (std::size_t n = 0; n < sample.members.size(); ++n) {
      const std::uint32_t i = sample.members[n];
      const Stream& slice = sample.batch.streams[n];
      offset = std::min(offset, timetable.first_starts[i] - measured_[i].delay);
      end = std::max(end, timetable.last_arrivals[i].time - sample.solved->arrivals[n].time);
      const Delivery delivery = stalls.told_to(sample.solved->arrivals[n].delivery);
      count(i, timetable.last_arrivals[i].time, delivery, *slice.route, made.times);
      for_each_hop(*slice.route, batch()->streams[i].size - slice.size * slices,
                   [&](ChannelId id, Bytes payload) { extras[id] += payload; });
    }
    made.commits.push_back({sample.solved, offset, (end - offset) / std::max<std::int64_t>(1, slices - 1),
                            static_cast<std::size_t>(slices)});
  }
  made.correction = context().network.correction_of(extras);
  return made;
}

/// Gives the number of slices to charge to the budget. A slice over many hops, such as a multicast, counts as
/// several.
double ChainModel::weighed_slices() {
  constexpr double usual_hops = 16;
  double sum = 0;
  for (std::size_t i = 0; i < batch()->streams.size(); ++i) {
    const Route* route = batch()->streams[i].route;
    const double hops =
        route != nullptr ? static_cast<double>(context().network.footprints().of(*route).hops) : 0;
    sum += static_cast<double>(source_.chain().kind_of(i).slices) * std::max(1.0, hops / usual_hops);
  }
  return sum;
}

bool ChainModel::can_afford_slices() {
  // A sample of waves must be solved alone, since it stands for the others.
  if (messages().ranking().averages_over != nullptr) return false;
  const components::Budget& budget = context().network.budget();
  // Each stream has at least one slice, which gives a cheap first test.
  if (!budget.can_afford_slices(static_cast<double>(messages().all().size()))) return false;
  double packet_hops = 0;
  for (const Stream& stream : batch()->streams) {
    const Footprint* footprint =
        stream.route != nullptr ? &context().network.footprints().of(*stream.route) : nullptr;
    if (footprint != nullptr && !footprint->obstacle.empty())
      packet_hops += stream.size.real() * footprint->packet_hops;
  }
  const bool needs_packets = context().conditions.fidelity == Fidelity::packet && packet_hops > 0;
  return budget.can_afford_slices(weighed_slices()) &&
         (!needs_packets || (packet_hops <= most_packet_hops && !budget.is_out_of_packets()));
}

RoundModel::Alone* ChainModel::alone() {
  if (needs_slices_ && !can_afford_slices()) forget_solution();
  return RoundModel::alone();
}

/// Moves a state through the slices that have left their senders since `start`, and counts their bytes.
/// Returns how long they stalled.
ChainStalls ChainModel::commit_until(Seconds start, TaskId task, ChainState& state) {
  components::ComponentNetwork& network = context().network;
  const Alone* solved = RoundModel::alone();
  ChainStalls stalls;
  for (std::size_t phase = 0; solved != nullptr && phase < samples_.size(); ++phase) {
    const Sample& sample = samples_[phase];
    const Alone::Commit& commit = solved->commits[phase];
    follow_phase(source_.chain(), sample.members, measured_, INT64_MAX, context().clock.now(), state);
    std::int64_t of_all = INT64_MAX;
    for (const std::uint32_t i : sample.members) of_all = std::min(of_all, state.started(i));
    if (of_all > 0)
      network.commit(sample.solved, {.start = start + commit.offset,
                                     .period = commit.period,
                                     .count = static_cast<std::size_t>(of_all),
                                     .task = task});
    for (std::size_t n = 0; n < sample.members.size(); ++n) {
      const std::uint32_t i = sample.members[n];
      const Stream& slice = sample.batch.streams[n];
      const Bytes sent = Piece{{}, batch()->streams[i].size}.part(state.started(i), commit.count).offset;
      stalls.add(sample.solved->arrivals[n].delivery, state.started(i));
      for_each_hop(*slice.route, sent - slice.size * of_all, [&](ChannelId id, Bytes payload) {
        const Channel& channel = context().routes.platform().channel(id);
        // Some streams are a few slices ahead of the rest, and have sent those just now.
        const Seconds now = context().clock.now();
        const Seconds busy = std::max(payload, Bytes()) / channel.payload_rate() * channel.live /
                             (channel.count * slice.route->bundles->width_of(id));
        Span ahead{.start = std::max(Seconds(), now - busy), .end = now, .task = task, .merged = 2};
        ahead.split[Activity::wire] = busy;
        network.correct(id, payload, ahead);
      });
    }
  }
  return stalls;
}

void ChainModel::send_at_mean_rates(Sending sending) {
  sending.on_delivery = [this, due = sending.start + unhindered_end_, next = std::move(sending.on_delivery)](
                            std::size_t index, const Delivery& delivery, const Route& route) mutable {
    if (const Seconds time = delivery.time.value_or(context().clock.now()); time > due)
      context().network.budget().note_late_chain(std::exchange(due, time), time);
    next(index, delivery, route);
  };
  RoundModel::send(std::move(sending));
}

void ChainModel::send(Sending sending) {
  components::ComponentNetwork& network = context().network;
  if (network.takes_reservations() && !can_afford_slices()) return send_at_mean_rates(std::move(sending));
  network.budget().spend_on_slices(weighed_slices());
  ChainState state(source_.chain(), source_.followers(), sending.start);
  const ChainStalls stalls = sending.start < context().clock.now()
                                 ? commit_until(sending.start, sending.task, state)
                                 : ChainStalls();
  run_chain({context(), source_, *this, &unhindered_, std::move(state), stalls}, std::move(sending));
}

}  // namespace icsim
