#include "icsim/network/packet/skipper.hpp"

#include "icsim/network/packet/dcqcn.hpp"
#include "icsim/network/packet/next_hops.hpp"

namespace icsim::packet {
namespace {

/// Rates that agree this well are accepted if measuring further would cost a noticeable share of the skip. A
/// run that has not yet taken a noticeable number of events keeps measuring.
constexpr double tolerance = 0.008;
/// Pauses swing a backlog over many round trips, so two windows can agree by chance and the tolerance must be
/// tighter.
constexpr double tolerance_with_pauses = 0.001;
constexpr double noticeable_share = 0.01;
constexpr std::int64_t noticeable_events = 20'000;
/// Rates that agree this well are accepted at once.
constexpr double certainty = 2e-6;
constexpr double least_packets_in_window = 3;
constexpr double growth = 1.4;
/// A reluctant skipper moves every packet of a run that takes no more than this many events.
constexpr double affordable_events = 12e6;
constexpr double events_per_hop = 2;

bool has_landed(std::span<Leg* const> legs) {
  return std::ranges::all_of(legs, [](const Leg* leg) { return leg->landing == leg->size; });
}

/// Adds skipped bytes to the counters of a leg's ports, and returns the packet hops that they stand for.
std::int64_t credit_ports(const LegPlan& plan, Bytes bytes) {
  Bytes before;
  if (plan.next_hops) {
    double shares = 0;
    plan.next_hops->for_each_port([&](Port& port, double share) {
      const Bytes up_to = scaled(bytes, shares += share);
      port.meter().count_skipped(up_to - std::exchange(before, up_to));
    });
    return whole_pieces(bytes, plan.packet_payload) * std::ssize(plan.chains.front().stages);
  }
  std::int64_t hops = 0;
  for (const LegPlan::Chain& chain : plan.chains) {
    const Bytes up_to =
        &chain == &plan.chains.back() ? bytes : scaled(bytes, static_cast<double>(chain.up_to) * 0x1p-64);
    for (const Stage& stage : chain.stages) stage.port->meter().count_skipped(up_to - before);
    hops += (whole_pieces(up_to, plan.packet_payload) - whole_pieces(before, plan.packet_payload)) *
            std::ssize(chain.stages);
    before = up_to;
  }
  return hops;
}

}  // namespace

void Skipper::start_over(Picoseconds now) {
  length_ = {};
  fabric_.window = {};
  window_end_ = now + ports_.longest_round_trip() * 2;
  steady_since_ = now;
  events_when_steady_ = fabric_.event_queue.events();
}

void Skipper::start_window(Picoseconds now, Picoseconds length) {
  length_ = length;
  window_end_ = now + length;
  fabric_.window = {now, 1 / length.real()};
  events_at_window_start_ = fabric_.event_queue.events();
  for (Port* port : ports_.all()) port->meter().mark(now);
}

Skipper::Verdict Skipper::judge() {
  Verdict verdict;
  flights_.for_each_subflow([&](std::span<Leg* const> legs) {
    if (has_landed(legs)) return;
    ++verdict.subflows;
    Leg& source = *legs.front();
    const double packet = source.plan->packet_payload.real();
    const double sent = std::exchange(source.gauge.sent, 0);
    const double landed = std::exchange(legs.back()->gauge.landed, 0);
    const double rate = length_ > Picoseconds() ? sent / length_.real() : 0;
    const double earlier = std::exchange(source.gauge.rate, rate);
    const auto is_drifting = [&](const Leg* leg) {
      return leg->plan->dcqcn && !leg->plan->dcqcn->is_shown_by(fabric_.window.start, length_);
    };
    if (rate == 0 || sent < least_packets_in_window * packet || std::ranges::any_of(legs, is_drifting)) {
      verdict.disagreement = 1;
      return;
    }
    verdict.disagreement =
        std::max({verdict.disagreement, std::abs(earlier / rate - 1), std::abs(landed / sent - 1)});
    const Bytes furthest = std::ranges::max(legs, {}, &Leg::sent)->sent;
    const double packets_left = std::floor((source.size - furthest).real() / packet) - 2;
    verdict.time_left = std::min(verdict.time_left, packets_left * packet / rate);
    for (const Leg* leg : legs)
      verdict.hops_left += packets_left * static_cast<double>(leg->plan->chains.front().stages.size());
  });
  return verdict;
}

bool Skipper::is_worth_skipping(const Verdict& verdict, double duration) const {
  if (verdict.disagreement > (ports_.has_pauses() ? tolerance_with_pauses : tolerance) ||
      duration < length_.real() / 2)
    return false;
  if (is_reluctant_ &&
      static_cast<double>(fabric_.event_queue.events()) + events_per_hop * verdict.hops_left <
          affordable_events)
    return false;
  if (verdict.disagreement <= certainty) return true;
  if (fabric_.event_queue.events() < noticeable_events) return false;
  return (window_end_ - steady_since_).real() > duration * noticeable_share ||
         fabric_.event_queue.events() - events_when_steady_ > noticeable_events;
}

void Skipper::end_window(Picoseconds most) {
  const Picoseconds now = window_end_;
  const Verdict verdict = judge();
  if (verdict.subflows == 0) {
    window_end_ = never;
    return;
  }
  const double duration = std::min(verdict.time_left, most.real());
  double length = std::max(length_.real() * growth, ports_.longest_round_trip().real() * 3);
  if (is_worth_skipping(verdict, duration)) {
    skip(Picoseconds(std::llround(duration)));
    length = length_.real();
  } else if (fabric_.event_queue.events() - events_at_window_start_ <
             static_cast<std::int64_t>(verdict.subflows + ports_.all().size())) {
    // The windows grow faster here, since judging one must stay cheap beside moving its packets.
    length = std::max(length, length_.real() * 3);
  }
  start_window(now, Picoseconds(std::llround(std::min(length, to_picoseconds(max_simulated_time).real()))));
}

void Skipper::skip(Picoseconds duration) {
  flights_.for_each_subflow([&](std::span<Leg* const> legs) {
    if (has_landed(legs)) return;
    Leg::Gauge& gauge = legs.front()->gauge;
    const Bytes packet = legs.front()->plan->packet_payload;
    const double due = gauge.rate * duration.real() + gauge.owed;
    const Bytes bytes = packet * std::max<std::int64_t>(0, std::llround(due / packet.real()));
    gauge.owed = due - bytes.real();
    for (Leg* leg : legs) {
      leg->size -= bytes;
      fabric_.packet_hops += credit_ports(*leg->plan, bytes);
    }
  });
  for (Port* port : ports_.all()) port->skip(window_end_, duration);
  fabric_.skipped += duration;
  ++skips_;
}

}  // namespace icsim::packet
