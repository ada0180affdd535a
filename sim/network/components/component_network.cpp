#include "icsim/network/components/component_network.hpp"

#include <algorithm>
#include <set>

#include "icsim/network/components/average.hpp"

namespace icsim::components {
namespace {

/// Gives the budget of a live track. The track of a link that rates move grows only when a rate changes, so
/// it can have far more room than the track of a link that packets move.
TrackBudget live_budget(const TrackBudget& of_packets, const Platform& platform) {
  constexpr std::size_t most_spans_in_all = 1'500'000;
  constexpr std::size_t most_spans = 4096;
  if (of_packets.capacity == 0) return {};
  return {std::max(of_packets.capacity,
                   std::min(most_spans, most_spans_in_all / (platform.channels().size() + 1))),
          of_packets.focus};
}

}  // namespace

ComponentNetwork::ComponentNetwork(const Setup& setup)
    : context_{setup.clock,
               setup.fidelity,
               setup.on_progress,
               Footprints(setup.platform, setup.bundles),
               Claims(Footprints::resource_count(setup.platform)),
               Budget(setup.limits),
               LinkTotals(setup.platform, setup.bundles, setup.leaders),
               TrackRecorder(live_budget(setup.track_budget, setup.platform)),
               setup.track_budget},
      is_exact_(setup.exact),
      memo_(context_.footprints, context_.budget,
            {setup.fidelity, setup.track_budget.capacity > 0,
             [this](Seconds elapsed) { context_.on_progress(context_.clock.now() + elapsed); }}),
      lumps_(context_) {
  Clock& clock = setup.clock;
  if (setup.exact || setup.fidelity == Fidelity::flow || setup.keeps_connections) {
    plain_.emplace(setup.fidelity,
                   NetworkSetup{setup.platform, clock, setup.track_budget,
                                [this](const Delivery& delivery) { context_.parts.deliver(delivery); },
                                setup.exact, setup.on_progress,
                                [this](std::size_t tag) { context_.parts.depart(tag); }, &setup.bundles});
    return;
  }
  placement_.emplace(context_, memo_);
  clock.host([this, &clock] {
    if (clock.next_instant() != clock.now()) start_pending();
    placement_->run_ahead();
  });
  if (!setup.track_budget.focus || setup.fidelity != Fidelity::packet) return;
  clock.at(*setup.track_budget.focus, [this] {
    context_.claims.intrude_everywhere();
    choose_lumps();
    placement_->focus(take_single_streams());
  });
}

void ComponentNetwork::send(Dispatch dispatch) {
  const auto flight = std::make_shared<Flight>(Flight{std::move(dispatch), flights_++});
  Pending pending{flight, {}, flight->start};
  // A batch that was lumped before is likely to be lumped again, so its streams are not admitted one by one
  // yet.
  if (!flight->batch->lumps || !flight->batch->moves_whole || !flight->on_class_delivery) admit_each(pending);
  set_out(std::move(pending));
}

void ComponentNetwork::admit_each(Pending& pending) {
  const std::vector<Stream>& streams = pending.flight->batch->streams;
  pending.flight->progress.resize(streams.size());
  pending.sizes.reserve(streams.size());
  for (const Stream& stream : streams) pending.sizes.push_back(stream.size);
  for (std::size_t i = 0; i < streams.size(); ++i) admit(pending, i, streams[i].route);
}

/// Notes the route of one stream. An empty stream takes only its latency, and one with no route waits.
void ComponentNetwork::admit(Pending& pending, std::size_t index, const Route* route) {
  Flight& flight = *pending.flight;
  Flight::Progress& progress = flight.progress[index];
  progress.route = route != nullptr ? route : progress.route;
  // Asking for a route raises the error if no link will ever return.
  if (route == nullptr && flight.reroute(index) == nullptr) {
    progress.stranded_since = progress.stranded_since.value_or(context_.clock.now());
    stranded_.emplace_back(pending.flight, index, std::exchange(pending.sizes[index], {}));
    return;
  }
  if (progress.ready < Seconds()) progress.ready = pending.not_before + flight.batch->wait_of(index, *route);
  if (pending.sizes[index] == Bytes())
    context_.clock.at(progress.ready + route->latency,
                      [flight = pending.flight, index] { flight->arrive(index, {}); });
}

void ComponentNetwork::set_out(Pending pending) {
  if (!plain_) return pending_.push_back(std::move(pending));
  for (const TimedStream& timed : context_.parts.make(pending)) plain_->inject(timed);
}

/// Breaks the reservations on the pending batches' links. Each broken reservation may add the batch that it
/// had under way, so the list can grow during the loop.
void ComponentNetwork::break_reservations() {
  std::size_t next = 0;
  while (next < pending_.size()) {
    const std::shared_ptr<Batch> batch = pending_[next++].flight->batch;
    batch->survey(context_.footprints);
    batch->for_each_cell(context_.claims, [&](std::size_t cell) { context_.claims.intrude(cell); });
  }
}

bool ComponentNetwork::needs_lumping(Batch& batch) {
  Footprints& footprints = context_.footprints;
  if (!batch.suits_rates && batch.resources.size() >= context_.budget.limits().bundles_at_once) {
    const std::vector<TimedStream> streams = batch.moving();
    batch.suits_rates =
        context_.fidelity != Fidelity::packet ||
        (assess(footprints, streams).obstacle.empty() && why_not_rates(footprints, streams, true).empty());
  }
  return (batch.suits_rates.value_or(false) ||
          context_.budget.needs_lumping(batch.streams.size(), batch.hops)) &&
         is_worth_lumping(batch, footprints, context_.budget.limits());
}

/// Marks the pending batches that are too wide to move stream by stream, and all that share links with lumps.
/// Single streams that are in their way are recalled, to be lumped too.
void ComponentNetwork::choose_lumps() {
  Claims& claims = context_.claims;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    break_reservations();
    std::set<std::size_t> lumped_cells;
    for (const Pending& pending : pending_) {
      if (pending.is_lumped)
        pending.flight->batch->for_each_cell(claims, [&](std::size_t cell) { lumped_cells.insert(cell); });
    }
    for (Pending& pending : pending_) {
      Batch& batch = *pending.flight->batch;
      if (pending.is_lumped || batch.hops == 0) continue;
      batch.for_each_cell(claims, [&](std::size_t cell) {
        pending.is_lumped = pending.is_lumped || claims.has_lumps(cell) || lumped_cells.contains(cell);
      });
      pending.is_lumped = pending.is_lumped || needs_lumping(batch);
      if (pending.is_lumped) lump(batch, context_.footprints, claims, context_.budget.limits());
      has_changed = has_changed || pending.is_lumped;
    }
    Remainders rest;
    if (claims.take_stale_lumps()) lumps_.recall(rest);
    if (std::ranges::any_of(lumped_cells, [&](std::size_t cell) { return claims.has_streams(cell); })) {
      for (const TimedStream& timed : placement_->recall(true)) context_.parts.give_up(timed, rest);
    }
    for (Pending& pending : rest.take(context_.clock.now())) {
      pending_.push_back(std::move(pending));
      has_changed = true;
    }
  }
}

/// Starts the pending lumps, and returns the other streams.
std::vector<TimedStream> ComponentNetwork::take_single_streams() {
  std::vector<Pending> all = std::exchange(pending_, {});
  // The batches that began in the past catch up before the others join them.
  std::ranges::stable_sort(all, {}, &Pending::not_before);
  std::vector<TimedStream> streams;
  for (Pending& pending : all) {
    if (pending.is_lumped) {
      lumps_.add(pending);
    } else {
      if (pending.sizes.empty()) admit_each(pending);
      std::ranges::copy(context_.parts.make(pending), std::back_inserter(streams));
    }
  }
  return streams;
}

void ComponentNetwork::start_pending() {
  if (pending_.empty() && !context_.claims.has_stale_lumps()) return;
  choose_lumps();
  placement_->add(take_single_streams());
}

void ComponentNetwork::change_links(std::span<const std::size_t> links, const std::function<void()>& change) {
  Remainders rest;
  std::vector<TimedStream> cut;
  if (plain_) {
    context_.add_remainders(plain_->recall(), cut);
  } else {
    context_.claims.intrude_everywhere();
    choose_lumps();
    placement_->add(take_single_streams(), true);
    lumps_.recall(rest);
    cut = placement_->recall(false);
  }
  for (const TimedStream& timed : cut) context_.parts.give_up(timed, rest);

  change();
  for (const std::size_t link : links) {
    context_.footprints.link_changed(link);
    if (plain_) plain_->network().link_changed(link);
  }
  if (!plain_) {
    placement_->links_changed(links);
    lumps_.follow_health();
  }
  for (const auto& [flight, index, size] : std::exchange(stranded_, {})) {
    Flight::Progress& progress = flight->progress[index];
    const Seconds now = context_.clock.now();
    progress.worst.stranded += now - std::exchange(progress.stranded_since, std::nullopt).value_or(now);
    if (size > Bytes()) {
      rest.add(flight, index, size);
      continue;
    }
    Pending empty{flight, std::vector<Bytes>(flight->progress.size()), context_.clock.now()};
    admit(empty, index, flight->reroute(index));
  }
  for (Pending& pending : rest.take(context_.clock.now())) reroute(std::move(pending));
}

void ComponentNetwork::reroute(Pending pending) {
  Flight& flight = *pending.flight;
  flight.batch = std::make_shared<Batch>(
      Batch{flight.batch->streams, flight.batch->pays_overhead, flight.batch->delays});
  for (std::size_t i = 0; i < pending.sizes.size(); ++i) {
    Stream& stream = flight.batch->streams[i];
    stream.size = pending.sizes[i];
    if (stream.size > Bytes()) admit(pending, i, stream.route = flight.reroute(i));
  }
  set_out(std::move(pending));
}

std::shared_ptr<SolvedBatch> ComponentNetwork::solve_alone(Batch& batch) {
  if (std::ranges::count(batch.streams, nullptr, &Stream::route) > 0) return nullptr;
  auto solved = std::make_shared<SolvedBatch>();
  solved->arrivals.reserve(batch.streams.size());
  for (std::size_t i = 0; i < batch.streams.size(); ++i) {
    const Route& route = *batch.streams[i].route;
    solved->arrivals.push_back({batch.wait_of(i, route) + route.latency});
  }
  const std::vector<TimedStream> moving = batch.moving();
  const std::vector<std::vector<std::size_t>> components = context_.footprints.components_of(moving);
  solved->parts.reserve(components.size());
  std::vector<TimedStream> streams;
  for (const std::vector<std::size_t>& members : components) {
    streams.clear();
    for (const std::size_t i : members) streams.push_back(moving[i]);
    std::string_view obstacle = assess(context_.footprints, streams).obstacle;
    if (obstacle.empty() && !are_paced_apart(context_.footprints, streams))
      obstacle = why_not_rates(context_.footprints, streams, false);
    const PlacedSolution& part = solved->parts.emplace_back(memo_.solve(streams, obstacle));
    if (!part.solution) return nullptr;
    for (std::size_t n = 0; n < streams.size(); ++n)
      solved->arrivals[streams[n].stream.tag] = part.arrival(n);
  }
  for (const PlacedSolution& part : solved->parts)
    solved->quiet = std::max(solved->quiet, part.solution->quiet);
  return solved;
}

void ComponentNetwork::commit(const std::shared_ptr<SolvedBatch>& solved, const Occurrence& when) {
  commit_unseen(solved, when.starts(), when.task);
  TrackRecorder& recorder = context_.recorder;
  if (!recorder.is_recording()) return;
  if (!solved->series) {
    solved->series = recorder.add_series();
    for (const PlacedSolution& part : solved->parts) {
      if (part.solution->drawings) recorder.place(*solved->series, part.solution->drawings, part.channels);
    }
  }
  recorder.add(*solved->series, when);
}

void ComponentNetwork::commit_unseen(const std::shared_ptr<SolvedBatch>& solved, std::size_t times,
                                     TaskId task) {
  if (solved->uncounted.empty()) uncounted_.push_back(solved);
  solved->uncounted[context_.totals.leader_of(task)] += times;
}

void ComponentNetwork::correct(ChannelId bundle, Bytes payload, const Span& span) {
  const std::size_t number = number_of_bundle(footprints().bundles(), bundle);
  context_.totals.add(std::array{ChannelUse{number, payload, span.split[Activity::wire]}});
  if (context_.recorder.is_recording() && span.split[Activity::wire] > Seconds())
    context_.recorder.draw(number, span);
}

std::shared_ptr<SolvedBatch> ComponentNetwork::correction_of(const std::map<ChannelId, Bytes>& payloads) {
  auto solved = std::make_shared<SolvedBatch>();
  solved->extra_payloads.assign(payloads.begin(), payloads.end());
  return solved;
}

std::shared_ptr<SolvedBatch> ComponentNetwork::average(const SolvedBatch& solved, const Bundles& classes) {
  const Solution mean =
      average_over(solved.parts, footprints().bundles(), classes, context_.totals.add_level(classes));
  return std::make_shared<SolvedBatch>(
      SolvedBatch{{{std::make_shared<const Solution>(mean)}}, {}, solved.quiet});
}

void ComponentNetwork::add_counters(SolvedBatch& solved) {
  for (const auto& [task, times] : std::exchange(solved.uncounted, {})) {
    for (const auto& [bundle, payload] : solved.extra_payloads) correct(bundle, payload * times);
    for (const PlacedSolution& part : solved.parts) {
      context_.totals.add(part.solution->channels, part.channels, {&task, 1}, times);
      context_.budget.counts.packet_hops += part.solution->packet_hops * static_cast<std::int64_t>(times);
      context_.budget.admit(part.solution->approximate);
    }
  }
}

void ComponentNetwork::count_dropped_solutions() {
  std::erase_if(uncounted_, [&](const std::shared_ptr<SolvedBatch>& solved) {
    if (solved.use_count() == 1) add_counters(*solved);
    return solved->uncounted.empty();
  });
}

void ComponentNetwork::report(RunResult& result, Seconds end) {
  if (plain_) {
    plain_->network().report(result);
    context_.totals.add(result.channels);
    context_.recorder.draw(take_drawings(result.channels));
  } else {
    for (const std::shared_ptr<SolvedBatch>& solved : std::exchange(uncounted_, {})) add_counters(*solved);
    context_.recorder.draw(placement_->hand_over());
    context_.recorder.draw(lumps_.hand_over());
    result.engine = context_.budget.counts;
    result.engine.events += placement_->rate_steps() + lumps_.rate_steps();
    if (context_.budget.doubts_chains(end)) context_.budget.admit(unaffordable_slices);
    result.approximate = context_.budget.approximate;
  }
  result.channels = context_.totals.report();
  result.engine.messages = context_.budget.counts.messages;
}

}  // namespace icsim::components
