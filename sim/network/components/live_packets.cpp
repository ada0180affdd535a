#include "icsim/network/components/live_packets.hpp"

namespace icsim::components {
namespace {

/// Streams from the past join without error only if all live streams are run again with them. Such reruns may
/// cost this many events in all.
constexpr std::int64_t most_events_rerun = 2'000'000;
/// An event of the analytic network costs as much as this many events of the packet network.
constexpr std::int64_t analytic_event_cost = 16;
constexpr std::size_t longest_history = 100'000;

}  // namespace

LivePackets::Run::Run(LivePackets& owner, std::span<const TimedStream> streams)
    : injector(owner.context_.fidelity,
               {owner.context_.footprints.platform(), clock, owner.context_.packet_budget,
                [this, &owner](Delivery delivery) {
                  delivery.time = clock.now();
                  owner.context_.clock.at(clock.now(), [&owner, delivery] { owner.deliver(delivery); });
                },
                false,
                [this, &owner](Seconds now) {
                  owner.context_.on_progress(now);
                  clock.at(now, [&owner, now] { owner.context_.clock.at(now, owner.on_review_); });
                },
                [this, &owner](std::size_t tag) {
                  owner.context_.clock.at(clock.now(), [&owner, tag] { owner.context_.parts.depart(tag); });
                },
                &owner.context_.footprints.bundles()}) {
  for (const TimedStream& timed : streams) injector.inject(timed);
}

void LivePackets::deliver(const Delivery& delivery) {
  Clock& clock = context_.clock;
  if (const auto part = in_flight_.extract(delivery.tag)) {
    const Route& route = *part.mapped().route;
    const Parts::Part* known = context_.parts.find(delivery.tag);
    const Seconds overhead =
        known != nullptr ? known->flight->batch->wait_of(known->index, route) : Seconds();
    if (context_.fidelity == Fidelity::packet)
      quiet_ = std::max(quiet_, clock.now() + context_.footprints.of(route).credit_tail - overhead);
    if (!in_flight_.empty()) {
      on_review_();
    } else {
      clock.at(quiet_, [this] {
        if (run_ && in_flight_.empty() && quiet_ <= context_.clock.now()) end();
      });
    }
  }
  context_.parts.deliver(delivery);
}

void LivePackets::hold(const TimedStream& timed) {
  if (context_.parts.find(timed.stream.tag) != nullptr) in_flight_.emplace(timed.stream.tag, timed.stream);
  for (const Resource resource : context_.footprints.of(*timed.stream.route).resources) {
    if (is_held_[resource]) continue;
    is_held_[resource] = true;
    held_.push_back(resource);
    context_.claims.hold(resource);
  }
}

/// Moves the streams that started in the past up to the present by themselves, and returns the other streams
/// with what these have not sent by then. What they have sent meets no other traffic, so times can be off by
/// as long as a buffer takes to drain.
std::vector<TimedStream> LivePackets::bring_to_present(std::vector<TimedStream> streams) {
  const Seconds now = context_.clock.now();
  const auto past = std::stable_partition(streams.begin(), streams.end(),
                                          [&](const TimedStream& timed) { return timed.start >= now; });
  Run alone(*this, std::span(past, streams.end()));
  streams.erase(past, streams.end());
  alone.clock.run_until(now);
  context_.add_remainders(alone.injector.recall(), streams);
  close(alone);
  return streams;
}

bool LivePackets::can_join_the_past() const {
  const std::int64_t cost = context_.fidelity == Fidelity::packet ? 1 : analytic_event_cost;
  return !run_ || (history_ && (events_rerun_ + events()) * cost <= most_events_rerun);
}

void LivePackets::add(std::vector<TimedStream> streams) {
  const Seconds now = context_.clock.now();
  const bool has_past =
      std::ranges::any_of(streams, [&](const TimedStream& timed) { return timed.start < now; });
  if (has_past && !can_join_the_past()) {
    streams = bring_to_present(std::move(streams));
  } else if (run_ && has_past) {
    events_rerun_ += events();
    context_.budget.counts.events += events();
    context_.budget.spend_on_packets(events());
    run_ = std::make_unique<Run>(*this, *history_);
  }
  if (!run_) {
    run_ = std::make_unique<Run>(*this, std::span<const TimedStream>());
    history_.emplace();
    context_.budget.counts.parts_by_packets += context_.fidelity == Fidelity::packet ? 1 : 0;
  }
  for (const TimedStream& timed : streams) {
    hold(timed);
    run_->injector.inject(timed);
    if (history_) history_->push_back(timed);
  }
  if (history_ && history_->size() > longest_history) history_.reset();
  run_->clock.run_until(now);
  if (in_flight_.empty()) end();
}

void LivePackets::run_ahead() {
  if (run_) run_->clock.follow(context_.clock);
}

void LivePackets::recall(std::vector<TimedStream>& into) {
  if (!run_) return;
  history_.reset();
  context_.add_remainders(run_->injector.recall(), into);
}

void LivePackets::link_changed(std::size_t link) {
  if (run_) run_->injector.network().link_changed(link);
}

/// Lets a run drain, and counts what it did.
void LivePackets::close(Run& run) {
  run.clock.run();
  RunResult result;
  run.injector.network().report(result);
  context_.totals.add(result.channels);
  for (ChannelUse& use : result.channels) {
    for (Span& span : use.spans) context_.recorder.draw(use.channel, std::move(span));
  }
  for (const std::string& reason : result.approximate) context_.budget.admit(reason);
  context_.budget.counts.add_work(result.engine);
  context_.budget.counts.packet_hops += result.engine.packet_hops;
  if (context_.fidelity == Fidelity::packet) context_.budget.spend_on_packets(result.engine.events);
}

void LivePackets::end() {
  close(*std::exchange(run_, nullptr));
  for (const Resource resource : std::exchange(held_, {})) {
    is_held_[resource] = false;
    context_.claims.release(resource);
  }
  in_flight_.clear();
  events_rerun_ = 0;
}

void LivePackets::stop(std::vector<TimedStream>& into) {
  if (!run_) return;
  recall(into);
  end();
}

}  // namespace icsim::components
