#include "icsim/network/rate/solver.hpp"

#include <algorithm>

#include <boost/range/adaptor/reversed.hpp>

namespace icsim::rate {
namespace {

using Flow = FlowGraph::Flow;
using Junction = FlowGraph::Junction;
using Leg = FlowGraph::Leg;
using Node = FlowGraph::Node;
using Queue = FlowGraph::Queue;
using Source = FlowGraph::Source;

/// The sweeps agree when no port's rate would change by more than `rate_tolerance` of itself, or by more than
/// `packet_tolerance` packets in the step.
constexpr double rate_tolerance = 1e-3;
constexpr double packet_tolerance = 0.05;
/// In a long step even that share is many buffers' worth, which would empty a full buffer and hide its stall.
/// So the first sweeps agree only if no backlog would change by this share of its window either.
constexpr double window_tolerance = 0.25;
/// After the first sweeps, an allowance moves only this share of the way, or ports that compete would swing.
constexpr int undamped_sweeps = 2;
constexpr double later_damping = 0.6;

/// Gives how much of what a junction has gathered can leave it. One packet is always being filled, until the
/// end of the stream draws near.
Volume in_packets(Volume gathered, Volume gathering, Volume size) {
  const Volume filling = std::min(gathering, size - gathered);
  return std::max(Volume(), gathered - std::max(Volume(), filling));
}

/// Gives how much more a flow has sent by the time that its turn has served up to `position`.
Volume sent_by(const FlowState& state, const Turn& turn, Volume position) {
  FlowState::Mark before{turn.served, state.sent};
  for (const FlowState::Mark& mark : state.marks) {
    if (mark.position > position) {
      before.sent +=
          (mark.sent - before.sent) * ((position - before.position) / (mark.position - before.position));
      break;
    }
    before = mark;
  }
  return std::max(Volume(), before.sent - state.sent);
}

}  // namespace

void Solver::read_backlogs(Seconds now, bool senders_run_out) {
  for (Queue& queue : graph_.queues) {
    queue.stored = {};
    for (std::uint32_t i = queue.flows.first; i < queue.flows.end && queue.leg == none; ++i) {
      Flow& flow = graph_.flows[i];
      const Volume backlog = graph_.states[flow.parent]->sent * flow.split - graph_.states[i]->sent;
      queue.stored += flow.stored = backlog > crumb ? rate_of(backlog, step_) : Rate();
    }
  }
  for (Leg& leg : graph_.legs) {
    leg.sent = graph_.states[graph_.queues[leg.queue].flows.first]->sent;
    leg.landed = {};
    for (const std::uint32_t end : leg.ends.of(graph_.leg_ends)) leg.landed += graph_.states[end]->sent;
    Volume offered = leg.transit->start <= now ? leg.subflow->size : Volume();
    if (!senders_run_out && offered - leg.sent > crumb) offered += offered;
    if (leg.from != none) {
      const Junction& junction = graph_.junctions[leg.from];
      const Volume landed = std::ranges::min(junction.inputs.of(graph_.legs), {}, &Leg::landed).landed;
      offered = in_packets(landed, junction.gathering, leg.subflow->size);
      graph_.sources[leg.queue].landed = landed;
      graph_.sources[leg.queue].sent = leg.sent;
    }
    Queue& queue = graph_.queues[leg.queue];
    queue.stored = rate_of(offered - leg.sent, step_);
    // Nothing in a step changes what a sender offers.
    if (leg.from == none) queue.demand = std::max(Rate(), std::min(leg.subflow->cap, queue.stored));
  }
  for (Junction& junction : graph_.junctions) {
    if (!junction.is_plain) find_reach(junction);
  }
  for (FlowGraph::Exit& exit : graph_.exits) {
    if (exit.relay == none) continue;
    // The leg after a plain junction comes next in the list.
    const Leg& leg = graph_.legs[exit.leg];
    exit.excess = leg.landed - std::next(&leg)->sent - graph_.junctions[leg.into].room;
  }
}

/// Works out the demand of a queue that starts a leg. Its data comes from its sender or from a junction, and
/// a junction at either end may hold it back.
void Solver::gather_leg(Queue& queue) {
  const Leg& leg = graph_.legs[queue.leg];
  const auto within = [&](const Junction& junction) {
    return rate_of(junction.reach + junction.room - leg.sent, step_);
  };
  Rate limit = leg.from == none ? leg.subflow->cap : unlimited;
  if (leg.into != none && graph_.junctions[leg.into].pulls)
    limit = std::min(limit, within(graph_.junctions[leg.into]));
  if (leg.from != none) {
    const Junction& junction = graph_.junctions[leg.from];
    Volume gathered = boundless;
    for (const Leg& input : junction.inputs.of(graph_.legs)) {
      Rate landing;
      for (const std::uint32_t end : input.ends.of(graph_.leg_ends)) landing += graph_.flows[end].rate;
      gathered = std::min(gathered, input.landed + moved(landing, step_));
    }
    queue.arriving =
        rate_of(in_packets(gathered, junction.gathering, leg.subflow->size) - leg.sent, step_) - queue.stored;
    if (junction.outputs.end - junction.outputs.first > 1) limit = std::min(limit, within(junction));
  }
  queue.demand = std::max(Rate(), std::min(limit, queue.stored + queue.arriving));
}

void Solver::gather(Queue& queue) {
  if (queue.leg != none) {
    const Source& source = source_of(queue);
    if (source.kind == Source::Kind::other) return gather_leg(queue);
    if (source.kind == Source::Kind::sender) return;
    const Volume gathered = source.landed + moved(graph_.flows[source.feeder].rate, step_);
    queue.arriving =
        rate_of(in_packets(gathered, source.gathering, source.size) - source.sent, step_) - queue.stored;
    queue.demand = std::max(Rate(), queue.stored + queue.arriving);
    return;
  }
  Rate arriving;
  for (Flow& flow : queue.flows.of(graph_.flows))
    arriving += flow.arriving = graph_.flows[flow.parent].rate * flow.split;
  queue.arriving = arriving;
  queue.demand = queue.stored + arriving;
}

/// Sets the rates of a queue's flows. The backlog leaves first, and then what has arrived since.
void Solver::serve(Queue& queue, Rate level) {
  queue.served = std::min(queue.demand, level * queue.weight);
  if (queue.leg != none) {
    graph_.flows[queue.flows.first].rate = queue.served;
    return;
  }
  if (queue.served < queue.stored) {
    const Volume position = queue.turn->served + moved(queue.served, step_);
    for (std::uint32_t i = queue.flows.first; i < queue.flows.end; ++i) {
      Flow& flow = graph_.flows[i];
      flow.rate =
          flow.stored > Rate()
              ? std::min(flow.stored, rate_of(sent_by(*graph_.states[i], *queue.turn, position), step_))
              : Rate();
    }
    return;
  }
  const double of_arriving =
      queue.served >= queue.demand ? 1 : (queue.served - queue.stored) / queue.arriving;
  for (Flow& flow : queue.flows.of(graph_.flows)) flow.rate = flow.stored + flow.arriving * of_arriving;
}

/// Gives the round-robin level L at which the queues, which want more than `total`, take exactly that. It
/// raises the level until no more queues are satisfied.
Rate Solver::level_of(const Node& node, Rate total) const {
  if (node.queues.end - node.queues.first == 1) return total / graph_.queues[node.queues.first].weight;
  Rate level;
  for (std::size_t satisfied = no_index;;) {
    Rate left = total;
    double weight = 0;
    std::size_t count = 0;
    for (const Queue& queue : node.queues.of(graph_.queues)) {
      if (queue.demand <= level * queue.weight) {
        left -= queue.demand;
        ++count;
      } else {
        weight += queue.weight;
      }
    }
    if (weight == 0 || std::exchange(satisfied, count) == count) return level;
    level = std::max(level, left / weight);
  }
}

void Solver::sweep_forward(bool visits_all) {
  const auto has_new_input = [&](const Queue& queue) {
    if (queue.leg == none) return graph_.nodes[queue.input].has_new_rates;
    return source_of(queue).kind != Source::Kind::sender;
  };
  for (Node& node : graph_.nodes) {
    const std::span<Queue> queues = node.queues.of(graph_.queues);
    node.has_new_demand = visits_all;
    for (Queue& queue : queues) {
      if (!visits_all && !has_new_input(queue)) continue;
      const Rate before = queue.demand;
      gather(queue);
      node.has_new_demand |= queue.leg == none || queue.demand != before;
    }
    node.has_new_rates = node.has_new_demand || node.has_new_allowance;
    if (!node.has_new_rates) continue;
    node.demand = {};
    for (const Queue& queue : queues) node.demand += queue.demand;
    const Rate before =
        std::exchange(node.rate, std::min({node.capacity, node.port->allowance, node.demand}));
    node.has_new_rates = node.has_new_demand || node.rate != before;
    if (!node.has_new_rates) continue;
    const Rate level = node.rate < node.demand ? level_of(node, node.rate) : unlimited;
    for (Queue& queue : queues) serve(queue, level);
  }
}

/// Virtual channels take turns on their wire, and so do the two directions under a duplex limit. Each gets an
/// equal share, or what the others leave.
void Solver::share_wires() {
  struct Sharers {
    Rate wanted;
    double count = 0;
  };
  const auto wanted_by = [](const Node& node) {
    return std::min({node.demand, node.port->allowance, node.port->wire->capacity});
  };
  std::unordered_map<const Wire*, Sharers> on;
  for (const Node& node : graph_.nodes) {
    if (!node.shares_wire) continue;
    on[node.port->wire].wanted += wanted_by(node);
    on[node.port->wire].count += wanted_by(node) > Rate() ? 1 : 0;
  }
  for (Node& node : graph_.nodes) {
    if (!node.shares_wire) continue;
    const Wire& wire = *node.port->wire;
    node.capacity = wire.capacity;
    if (const LinkSpec& spec = *wire.channel.spec; spec.duplex_bandwidth) {
      const Rate both = wire.capacity * (*spec.duplex_bandwidth / spec.bandwidth);
      node.capacity = std::min(node.capacity, std::max(both / 2, both - on[wire.opposite].wanted));
    }
    const Sharers& all = on[&wire];
    node.capacity =
        std::max(node.capacity / std::max(1.0, all.count), node.capacity - all.wanted + wanted_by(node));
  }
}

void Solver::find_reach(Junction& junction) {
  junction.reach = boundless;
  if (junction.room >= boundless) return;
  const auto consider = [&](const Leg& leg) {
    const Volume reach = leg.sent + moved(graph_.queues[leg.queue].grant, step_);
    if (reach < junction.reach) junction.slowest = leg.queue;
    junction.reach = std::min(junction.reach, reach);
  };
  std::ranges::for_each(junction.outputs.of(graph_.legs), consider);
  if (junction.inputs.end - junction.inputs.first > 1)
    std::ranges::for_each(junction.inputs.of(graph_.legs), consider);
}

/// Solves the credit loop's equation (see Solver) for the port's rate X. Its left side is convex and
/// piecewise linear in X, so Newton's method from above ends on the solution exactly.
Rate Solver::allowance_of(Node& node) {
  const double per_rate = node.rate > Rate() ? 1 / node.rate.value() : 0;
  Seconds round_trip = node.round_trip;
  terms_.clear();
  for (const FlowGraph::Exit& exit : node.exits.of(graph_.exits)) {
    if (exit.queue != none) {
      const Queue& queue = graph_.queues[exit.queue];
      const double fraction = queue.arriving.value() * per_rate;
      round_trip += queue.lag * fraction;
      terms_.push_back({moved(queue.stored - queue.grant, step_), step_ * fraction, exit.queue});
      continue;
    }
    if (exit.relay != none) {
      terms_.push_back({(exit.excess - moved(graph_.queues[exit.relay].grant, step_)) * exit.share,
                        step_ * (graph_.flows[exit.flow].rate.value() * per_rate), exit.relay});
      continue;
    }
    const Leg& leg = graph_.legs[exit.leg];
    Junction& junction = graph_.junctions[leg.into];
    find_reach(junction);
    if (junction.pulls || junction.slowest == none) continue;
    terms_.push_back({(leg.landed - junction.reach - junction.room) * exit.share,
                      step_ * (graph_.flows[exit.flow].rate.value() * per_rate), junction.slowest});
  }

  Rate allowance = node.capacity;
  for (std::size_t round = 0; round <= terms_.size(); ++round) {
    Volume held = moved(allowance, round_trip);
    Seconds slope = round_trip;
    for (const Term& term : terms_) {
      const Volume left = term.base + moved(allowance, term.slope);
      held += std::max(Volume(), left);
      slope += left > Volume() ? term.slope : Seconds();
    }
    if (held <= node.window * (1 + 1e-9)) break;
    allowance -= rate_of(held - node.window, slope);
  }
  // The allowance stays above zero, since a port that sent nothing would not tell the next sweep where its
  // data goes.
  allowance = std::max(allowance, node.capacity * 1e-7);

  Volume largest;
  node.backlog = {};
  node.waits_for = none;
  for (const Term& term : terms_) {
    const Volume left = term.base + moved(allowance, term.slope);
    graph_.queues[term.queue].is_hungry = left > Volume();
    node.backlog += std::max(Volume(), term.base + moved(std::min(allowance, node.demand), term.slope));
    if (left > largest) node.waits_for = graph_.queues[term.queue].node;
    largest = std::max(largest, left);
  }
  return allowance;
}

/// Sets the grants of a port's queues. If the port has rate to spare, its hungry queues would divide that
/// among them.
void Solver::set_grants(const Node& node) {
  const std::span<Queue> queues = node.queues.of(graph_.queues);
  const Rate total = std::min(node.capacity, node.port->allowance);
  if (queues.size() == 1) {
    queues.front().grant = total;
    return;
  }
  if (node.demand > total) {
    const Rate level = level_of(node, total);
    for (Queue& queue : queues) queue.grant = level * queue.weight;
    return;
  }
  Rate top;
  double hungry = 0;
  for (const Queue& queue : queues) {
    top = std::max(top, queue.demand / queue.weight);
    hungry += queue.is_hungry && queue.demand > Rate() ? queue.weight : 0;
  }
  for (Queue& queue : queues)
    queue.grant =
        std::min(total, (top + (total - node.demand) / std::max(hungry, queue.weight)) * queue.weight);
}

/// Updates the allowances from the receivers to the senders. Says whether the next sweep would leave every
/// port's rate as it is.
bool Solver::sweep_backward(double damping) {
  bool agrees = true;
  const Rate per_byte = rate_of(Volume(packet_tolerance), step_);
  const auto has_new_grant = [&](const FlowGraph::Exit& exit) {
    return exit.queue == none || graph_.nodes[graph_.queues[exit.queue].node].has_new_grants;
  };
  for (Node& node : boost::adaptors::reverse(graph_.nodes)) {
    node.has_new_grants = node.has_new_rates || node.has_new_allowance ||
                          std::ranges::any_of(node.exits.of(graph_.exits), has_new_grant);
    if (!node.has_new_grants) continue;
    const Rate allowance = allowance_of(node);
    const Rate tolerance = std::max(node.rate * rate_tolerance, per_byte * node.packets.value());
    Rate& kept = node.port->allowance;
    kept = std::min(kept, node.capacity);
    node.has_new_allowance =
        std::abs((allowance - kept).value()) > tolerance.value() * (damping < 1 ? 0.25 : 0);
    if (node.has_new_allowance) kept += (allowance - kept) * damping;
    node.has_new_grants = node.has_new_allowance || node.has_new_demand;
    if (node.has_new_grants) set_grants(node);
    const Rate change(std::abs((std::min(allowance, node.demand) - node.rate).value()));
    agrees &= change <= tolerance && (damping < 1 || moved(change, step_) <= node.window * window_tolerance);
  }
  return agrees;
}

bool Solver::solve(Seconds now, Seconds step, bool senders_run_out) {
  step_ = step;
  read_backlogs(now, senders_run_out);
  std::vector<Rate> before(graph_.has_late_rates ? graph_.queues.size() : 0);
  for (int sweep = 0; sweep < most_sweeps_; ++sweep) {
    ++sweeps_;
    if (graph_.has_shared_wires) share_wires();
    sweep_forward(sweep == 0 || graph_.has_shared_wires || graph_.has_cycle);
    bool agrees = sweep_backward(sweep < undamped_sweeps ? 1 : later_damping);
    for (std::size_t i = 0; i < before.size(); ++i) {
      const Queue& queue = graph_.queues[i];
      const Rate tolerance =
          std::max(queue.served * rate_tolerance, rate_of(Volume(queue.weight * packet_tolerance), step_));
      agrees = agrees && sweep > 0 && std::abs((queue.served - before[i]).value()) <= tolerance.value();
      before[i] = queue.served;
    }
    if (agrees) return true;
  }
  return false;
}

bool Solver::is_steady() const {
  return std::ranges::all_of(graph_.queues, [&](const Queue& queue) {
    if (queue.leg != none && graph_.legs[queue.leg].from == none) return true;
    return std::abs((queue.served - queue.arriving).value()) <= queue.served.value() * 1e-5;
  });
}

Rate Solver::drain_rate(const Queue& queue) const {
  if (queue.served < queue.demand || queue.served == Rate()) return queue.served;
  const Node& node = graph_.nodes[queue.node];
  const Rate total = std::min(node.capacity, node.port->allowance);
  double weights = 0;
  for (const Queue& other : node.queues.of(graph_.queues))
    weights += other.served > Rate() ? other.weight : 0;
  // The queue gets its turns in round robin, and its part of what the port has to spare.
  return std::max(total * (queue.weight / weights),
                  std::min(queue.grant, total * (queue.served / node.rate)));
}

/// Gives the share of the step in which data waits at a port. A sub-link stalls only while a whole packet
/// waits, and a sender has one for as long as it is below its cap.
double Solver::waiting_share(const Node& node) const {
  const Wire& wire = *node.port->wire;
  const Rate allowance = node.port->allowance;
  const bool is_full = wire.state.in_flight > wire.window * 0.95;
  double waiting = std::min(1.0, moved(node.demand - node.rate, step_) / node.packets);
  // A backlog that drains only by the sweeps' tolerance is really there for the whole step.
  const bool keeps_backlog = node.demand > allowance * (1 - rate_tolerance);
  for (const Queue& queue : node.queues.of(graph_.queues)) {
    if (queue.leg == none || source_of(queue).kind == Source::Kind::plain_junction) {
      if (keeps_backlog && moved(queue.stored, step_) > node.packets) waiting = 1;
      continue;
    }
    if (queue.stored <= Rate()) continue;
    const Leg& leg = graph_.legs[queue.leg];
    const bool is_pulled = leg.into != none && graph_.junctions[leg.into].pulls;
    const bool is_below_cap = queue.grant < leg.subflow->cap * (1 + (is_full ? 4 : -4) * rate_tolerance);
    if (leg.from == none && !is_pulled && is_below_cap) waiting = std::max(waiting, node.rate / allowance);
  }
  return waiting;
}

void Solver::describe_wires() const {
  for (Wire* wire : graph_.wires) wire->state = {};
  for (const Node& node : graph_.nodes) {
    Wire& wire = *node.port->wire;
    // As with packets, the wait at a duplex limit counts as busy time.
    const bool is_at_duplex_limit = wire.channel.spec->duplex_bandwidth && node.rate >= node.capacity;
    wire.state.busy = std::min(1.0, wire.state.busy + (is_at_duplex_limit ? 1 : node.rate / wire.capacity));
    wire.state.buffered += node.backlog;
    wire.state.in_flight += node.backlog + moved(node.rate, wire.round_trip);
  }
  for (const Node& node : boost::adaptors::reverse(graph_.nodes)) {
    const Rate allowance = node.port->allowance;
    if (allowance >= node.capacity * (1 - 1e-9)) continue;
    Wire& wire = *node.port->wire;
    WireState& state = wire.state;
    const double waiting = waiting_share(node);
    if (waiting <= 0) continue;
    const double unused = 1 - state.busy - std::max(0.0, (allowance - node.rate) / wire.capacity);
    state.stalled = std::max(state.stalled, unused * std::min(1.0, waiting));
    const Wire* next = node.waits_for != none ? graph_.nodes[node.waits_for].port->wire : nullptr;
    const double by_window = 1 - rate_of(wire.window, wire.round_trip) / wire.capacity;
    state.stalled_by_buffer = next == nullptr ? state.stalled : std::clamp(by_window, 0.0, state.stalled);
    if (next == nullptr) continue;
    const WireState& ahead = next->state;
    state.root = ahead.stalled > 2 * ahead.stalled_by_buffer && ahead.stalled > 0.01 ? ahead.root : next;
  }
}

}  // namespace icsim::rate
