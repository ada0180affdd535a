#include "icsim/network/components/placement.hpp"

#include <algorithm>
#include <bit>

#include "icsim/core/random.hpp"

namespace icsim::components {
namespace {

/// Each intruder costs a new solution from the start, so after this many a live run is cheaper.
constexpr std::size_t most_intruders = 3;
/// A handover from packets to rates empties the buffers. That error is worth making only to save this many
/// packet hops.
constexpr double least_hops_to_hand_over = 2e6;
/// After the time that `--focus` names, traffic stays packets for this many blurs (see Footprint::blur).
constexpr double blurs_in_focus = 200;

}  // namespace

Placement::Placement(RunContext& context, Memo& memo)
    : context_(context),
      memo_(memo),
      replay_on_(context.footprints.resource_count()),
      rates_on_(context.footprints.resource_count()),
      rates_({context.footprints.platform(), context.footprints.bundles(), context.clock, context.totals,
              context.recorder.budget(),
              [this](const Delivery& delivery) { context_.parts.deliver(delivery); },
              [this](std::size_t tag) { leave_rates(tag); }, true,
              [this](std::size_t tag) { context_.parts.depart(tag); }}),
      packets_(context, [this] { review_packets(); }) {}

/// Works out whether each new stream needs packets, and says whether rates suit any of the streams. The
/// streams of one flight that share links are judged together, since each lasts as long as all of them do.
bool Placement::judge(std::span<const TimedStream> streams, bool is_beside_long) {
  bool suits_rates = false;
  std::map<std::size_t, std::vector<TimedStream>> by_flight;
  for (const TimedStream& timed : streams) {
    const Parts::Part* part = context_.parts.find(timed.stream.tag);
    if (part == nullptr) continue;
    suits_rates = suits_rates || part->objection() == "";
    if (!part->objection() || (is_beside_long && part->objection() == too_short))
      by_flight[part->flight->number].push_back(timed);
  }
  for (const auto& [number, together] : by_flight) {
    const std::string_view objection = why_not_rates(context_.footprints, together, is_beside_long);
    suits_rates = suits_rates || objection.empty();
    for (const TimedStream& timed : together) context_.parts.find(timed.stream.tag)->objection() = objection;
  }
  return suits_rates;
}

void Placement::withdraw(Replays::iterator replay, std::vector<TimedStream>& into) {
  for (const Resource resource : (*replay)->resources) {
    replay_on_[resource].reset();
    context_.claims.release(resource);
  }
  into.insert(into.end(), (*replay)->streams.begin(), (*replay)->streams.end());
  replays_.erase(replay);
}

std::vector<TimedStream> Placement::withdraw_all() {
  std::vector<TimedStream> streams;
  while (!replays_.empty()) withdraw(replays_.begin(), streams);
  return streams;
}

void Placement::add(std::vector<TimedStream> streams, bool must_run_live) {
  Footprints& footprints = context_.footprints;
  std::vector<TimedStream> all;
  // For each stream in `all`, this counts the intruders that its component has had.
  std::vector<std::size_t> intruders;
  for (const TimedStream& timed : streams) {
    for (const Resource resource : footprints.of(*timed.stream.route).resources) {
      const std::optional<Replays::iterator> replay = replay_on_[resource];
      if (!replay) continue;
      const std::size_t count = (**replay)->intruders + 1;
      withdraw(*replay, all);
      intruders.resize(all.size(), count);
    }
  }
  all.insert(all.end(), streams.begin(), streams.end());
  intruders.resize(all.size());

  for (const std::vector<std::size_t>& members : footprints.components_of(all)) {
    Group group;
    for (const std::size_t i : members) {
      group.streams.push_back(all[i]);
      group.intruders = std::max(group.intruders, intruders[i]);
    }
    place(std::move(group), must_run_live);
  }
  context_.budget.spend_on_hops(rates_.work() - rate_work_counted_);
  rate_work_counted_ = rates_.work();
}

/// Gives the reason why the group needs packets, if it does. It sets `is_mixed` if the group has long streams
/// and only its short ones need packets.
std::string_view Placement::why_packets(const Group& group, bool& is_mixed) {
  const Assessment assessment = assess(context_.footprints, group.streams);
  context_.budget.spend_on_hops(assessment.hops);
  if (context_.fidelity != Fidelity::packet) return "the fidelity has no rate solver";
  const bool has_long = judge(group.streams, false) || group.meets_rates;
  if (has_long) judge(group.streams, true);
  if (!assessment.obstacle.empty()) return assessment.obstacle;
  std::vector<Parts::Part*> short_parts;
  for (const TimedStream& timed : group.streams) {
    Parts::Part* part = context_.parts.find(timed.stream.tag);
    const std::string_view objection = part != nullptr ? part->objection().value_or("") : "";
    if (objection == too_short) {
      short_parts.push_back(part);
    } else if (!objection.empty()) {
      return objection;
    }
  }
  if (short_parts.empty()) return has_long ? "" : too_short;
  if (has_long && !group.meets_packets && blur_.try_spend(assessment.blur, context_.clock.now())) {
    for (Parts::Part* part : short_parts) part->objection() = "";
    return {};
  }
  is_mixed = has_long;
  return too_short;
}

void Placement::place(Group group, bool must_run_live) {
  for (const TimedStream& timed : group.streams) {
    // A slice must run live, since the next slice would intrude on its replay at once.
    must_run_live = must_run_live || timed.stream.is_slice;
    for (const Resource resource : context_.footprints.of(*timed.stream.route).resources) {
      group.meets_packets = group.meets_packets || packets_.holds(resource);
      group.meets_rates = group.meets_rates || rates_on_[resource] > 0;
    }
  }
  bool is_mixed = false;
  const std::string_view obstacle = why_packets(group, is_mixed);
  const bool is_alone = !group.meets_packets && !group.meets_rates;
  // An intruder may later join a replay to the live packets. That is exact only while the live packets can be
  // run again, so after that a group that needs packets is not replayed.
  must_run_live =
      must_run_live || is_mixed || group.intruders > most_intruders ||
      (!obstacle.empty() && context_.fidelity == Fidelity::packet && !packets_.can_join_the_past());
  if (is_alone && !must_run_live && try_replay(group, obstacle)) return;

  if (group.meets_packets || context_.fidelity != Fidelity::packet)
    return move_as_packets(std::move(group.streams));
  if (obstacle.empty()) return move_as_rates(group.streams);
  // Beside long streams, packets are needed only while the short ones last.
  const std::span<const TimedStream> costly =
      std::span(group.streams).first(is_mixed ? 0 : group.streams.size());
  if (!context_.budget.is_out_of_packets() &&
      can_afford_packets(context_.footprints, context_.budget, costly, obstacle))
    return move_as_packets(std::move(group.streams));
  context_.budget.admit(rates_in_place_of_packets(obstacle));
  move_as_rates(group.streams);
}

bool Placement::try_replay(const Group& group, std::string_view obstacle) {
  // Time counts from the first dispatch, so that the shape is the same as when its batch is solved alone.
  Seconds start = context_.clock.now();
  for (const TimedStream& timed : group.streams) {
    const Parts::Part* part = context_.parts.find(timed.stream.tag);
    const Route& route = *timed.stream.route;
    start = std::min(start, timed.start - (part != nullptr ? part->flight->batch->wait_of(part->index, route)
                                                           : Seconds()));
  }
  std::vector<TimedStream> from_zero = group.streams;
  for (TimedStream& timed : from_zero) timed.start -= start;
  PlacedSolution placed = memo_.solve(from_zero, obstacle);
  if (!placed.solution || start + placed.solution->quiet > max_simulated_time) return false;

  const auto replay =
      std::make_shared<Replay>(Replay{group.streams, {}, start, std::move(placed), group.intruders});
  const auto place = replays_.insert(replays_.end(), replay);
  std::map<Seconds, std::vector<Delivery>> deliveries;
  const Seconds end = start + replay->placed.solution->quiet;
  deliveries[end];
  for (std::size_t i = 0; i < group.streams.size(); ++i) {
    const Stream& stream = group.streams[i].stream;
    auto [time, delivery] = replay->placed.arrival(i);
    delivery.tag = stream.tag;
    delivery.time = start + time;
    deliveries[start + time].push_back(delivery);
    for (const Resource resource : context_.footprints.of(*stream.route).resources) {
      if (std::exchange(replay_on_[resource], place)) continue;
      replay->resources.push_back(resource);
      context_.claims.hold(resource);
    }
  }
  for (auto& [time, due] : deliveries) {
    context_.clock.at(time,
                      [this, weak = std::weak_ptr(replay), place, ends = time == end, due = std::move(due)] {
                        if (weak.expired()) return;
                        if (ends) end_replay(place);
                        for (const Delivery& delivery : due) context_.parts.deliver(delivery);
                      });
  }
  return true;
}

/// Adds a replay to the timeline. The recorder keeps the drawings alive, so their address is safe to use in a
/// key.
void Placement::record(const Replay& replay) {
  const auto& [solution, channels, tasks] = replay.placed;
  const bool has_one_task = tasks.size() == 1;
  const std::span<const TaskId> own_tasks = has_one_task ? std::span<const TaskId>() : tasks;
  std::uint64_t hash = std::bit_cast<std::uintptr_t>(solution->drawings.get());
  for (const std::span<const std::size_t> numbers : {std::span<const ChannelId>(channels), own_tasks}) {
    for (const std::size_t number : numbers) hash = scramble(hash, number);
  }
  const auto [series, is_new] = series_.try_emplace(hash);
  if (is_new) {
    series->second = context_.recorder.add_series(own_tasks);
    context_.recorder.place(series->second, solution->drawings, channels);
  }
  context_.recorder.add(series->second,
                        {.start = replay.start, .task = has_one_task ? tasks.front() : no_index});
}

void Placement::end_replay(Replays::iterator replay) {
  const PlacedSolution& placed = (*replay)->placed;
  const Solution& solution = *placed.solution;
  context_.totals.add(solution.channels, placed.channels, placed.tasks);
  if (solution.drawings) record(**replay);
  context_.budget.counts.packet_hops += solution.packet_hops;
  context_.budget.admit(solution.approximate);
  std::vector<TimedStream> ended;
  withdraw(replay, ended);
}

void Placement::move_as_rates(const std::vector<TimedStream>& streams) {
  std::array<std::vector<rate::RateNetwork::Entry>, 2> past_and_present;
  for (const auto& [stream, start] : streams) {
    const Footprint& footprint = context_.footprints.of(*stream.route);
    for (const Resource resource : footprint.resources) {
      ++rates_on_[resource];
      context_.claims.hold(resource);
    }
    rate_routes_.emplace(stream.tag, stream.route);
    context_.budget.counts.packet_hops += std::llround(stream.size.real() * footprint.packet_hops);
    past_and_present.at(start < context_.clock.now() ? 0 : 1)
        .push_back({&rates_.planner().plan_of(*stream.route), stream, start});
  }
  ++context_.budget.counts.parts_by_rates;
  const bool past_is_sound = rates_.add(past_and_present[0]);
  if ((rates_.add(past_and_present[1]) && past_is_sound) || context_.footprints.has_copies()) return;

  std::vector<rate::Wire*> wires;
  for (const TimedStream& timed : streams)
    std::ranges::copy(rates_.planner().plan_of(*timed.stream.route).wires, std::back_inserter(wires));
  std::vector<TimedStream> rest;
  recall_rates(wires, rest, true);
  move_as_packets(std::move(rest));
  could_deadlock_ = true;
}

void Placement::leave_rates(std::size_t tag) {
  const auto route = rate_routes_.extract(tag);
  if (!route) return;
  for (const Resource resource : context_.footprints.of(*route.mapped()).resources) {
    --rates_on_[resource];
    context_.claims.release(resource);
  }
}

void Placement::recall_rates(std::span<rate::Wire* const> wires, std::vector<TimedStream>& into,
                             bool frees_links) {
  const std::vector<Unsent> unsent = frees_links ? rates_.take_back(wires) : rates_.recall(wires);
  const std::size_t first = into.size();
  context_.add_remainders(unsent, into);
  for (const auto& [stream, start] : std::span(into).subspan(first))
    context_.budget.counts.packet_hops -=
        std::llround(stream.size.real() * context_.footprints.of(*stream.route).packet_hops);
  for (const Unsent& each : frees_links ? unsent : std::vector<Unsent>()) leave_rates(each.tag);
}

void Placement::move_as_packets(std::vector<TimedStream> streams) {
  std::vector<rate::Wire*> wires;
  for (const TimedStream& timed : streams) {
    for (const Resource resource : context_.footprints.of(*timed.stream.route).resources) {
      if (rates_on_[resource] > 0 && resource < context_.footprints.platform().channels().size())
        wires.push_back(&rates_.planner().wire_of(resource));
    }
  }
  if (!wires.empty()) recall_rates(wires, streams, true);
  if (!packets_.is_running()) could_deadlock_ = false;
  packets_.add(std::move(streams));
}

/// Hands the live packets over to rates once rates are valid for all that is left, or once packets cost too
/// much.
void Placement::review_packets() {
  if (!packets_.is_running() || context_.fidelity != Fidelity::packet || could_deadlock_) return;
  const Seconds now = context_.clock.now();
  const bool is_over_budget = packets_.events() > context_.budget.packet_events_left();
  std::string_view obstacle;
  Seconds blur;
  double packet_hops = 0;
  // The latest streams are the likeliest to be short.
  for (auto part = packets_.in_flight().rbegin(); part != packets_.in_flight().rend() && obstacle.empty();
       ++part) {
    const Footprint& footprint = context_.footprints.of(*part->second.route);
    const Parts::Part* known = context_.parts.find(part->first);
    obstacle =
        known != nullptr && footprint.obstacle.empty() ? known->objection().value_or("") : footprint.obstacle;
    packet_hops += part->second.size.real() * footprint.packet_hops;
    blur = std::max(blur, footprint.blur);
  }
  if (!is_over_budget && (!obstacle.empty() || packet_hops < least_hops_to_hand_over)) return;
  const Seconds from = std::max(keeps_packets_until_, blur_.available_from(blur));
  if (!is_over_budget && (now < from || !blur_.try_spend(blur, now))) {
    if (std::exchange(next_review_, from) != from && from < max_simulated_time)
      context_.clock.at(from, [this] { review_packets(); });
    return;
  }
  if (is_over_budget)
    context_.budget.admit(
        rates_in_place_of_packets(obstacle.empty() ? "rates take over with empty buffers" : obstacle));
  std::vector<TimedStream> rest;
  packets_.stop(rest);
  if (!rest.empty()) move_as_rates(rest);
}

std::vector<TimedStream> Placement::recall(bool frees_links) {
  add(withdraw_all(), true);
  std::vector<TimedStream> rest;
  recall_rates({}, rest, frees_links);
  frees_links ? packets_.stop(rest) : packets_.recall(rest);
  return rest;
}

void Placement::links_changed(std::span<const std::size_t> links) {
  for (const std::size_t link : links) packets_.link_changed(link);
  rates_.follow_health();
}

void Placement::focus(std::vector<TimedStream> streams) {
  std::vector<TimedStream> all = withdraw_all();
  all.insert(all.end(), streams.begin(), streams.end());
  recall_rates({}, all, true);
  if (all.empty()) return;
  const Assessment assessment = assess(context_.footprints, all);
  if (context_.footprints.has_copies() || !context_.budget.may_try_packets(assessment.packet_events))
    return add(std::move(all));
  keeps_packets_until_ = context_.clock.now() + assessment.blur * blurs_in_focus;
  judge(all, false);
  move_as_packets(std::move(all));
  review_packets();
}

Drawings Placement::hand_over() {
  if (rates_.has_swung()) context_.budget.admit(swinging_backlogs);
  return rates_.hand_over();
}

}  // namespace icsim::components
