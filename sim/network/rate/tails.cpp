#include "icsim/network/rate/tails.hpp"

#include <algorithm>

namespace icsim::rate {
namespace {

/// Works out when the tail leaves its sender, if it does so within the step. The mean rate of a sender that
/// runs out says nothing of when it does, so this uses the rate that it had before.
void leave_sender(const Tails& tails, const SubflowState& subflow, std::uint32_t flow) {
  FlowState& state = *tails.graph.states[flow];
  const FlowGraph::Queue& queue = tails.graph.queues[tails.graph.queue_of[flow]];
  const Volume left = subflow.size - state.sent;
  if (left > moved(queue.served, tails.length) * (1 + 1e-9) + crumb) return;
  const Rate rate = state.rate > Rate() ? state.rate : std::min(subflow.cap, tails.solver.drain_rate(queue));
  state.tail_passes = tails.start + (left > crumb ? std::min(tails.length, time_for(left, rate)) : Seconds());
}

/// Says whether all that the flow holds and gets leaves within the step.
bool runs_empty(const FlowGraph& graph, std::uint32_t flow, Seconds step) {
  const FlowGraph::Queue& queue = graph.queues[graph.queue_of[flow]];
  const FlowGraph::Flow& own = graph.flows[flow];
  const Rate all = queue.leg != none ? queue.stored + queue.arriving : own.stored + own.arriving;
  return moved(all - own.rate, step) <= crumb + moved(all, step) * 1e-9;
}

/// Works out when a tail passes the flow's queue. The tail reaches the queue at `enters`, behind all that has
/// reached it before. If it does not pass within the step, `next_passage` is lowered to when it would at the
/// present rates.
void pass_queue(const Tails& tails, std::uint32_t flow, Seconds enters, Seconds& next_passage) {
  FlowState& state = *tails.graph.states[flow];
  const FlowGraph::Queue& queue = tails.graph.queues[tails.graph.queue_of[flow]];
  const Rate own = queue.leg != none ? queue.arriving : tails.graph.flows[flow].arriving;
  Volume ahead = moved(queue.stored + own, tails.length) + moved(queue.arriving - own, enters - tails.start);
  if (enters < tails.start && queue.turn != nullptr)
    ahead = state.marks.empty() ? Volume() : state.marks.back().position - queue.turn->served;
  if (!runs_empty(tails.graph, flow, tails.length)) {
    if (queue.served > Rate())
      next_passage = std::min(next_passage, tails.start + time_for(ahead, queue.served));
    return;
  }
  const bool has_backlog = moved(queue.stored, tails.length) > crumb || queue.served < queue.demand;
  const Seconds wait = has_backlog && ahead > crumb && queue.served > Rate()
                           ? time_for(ahead, tails.solver.drain_rate(queue))
                           : Seconds();
  state.tail_passes = std::max(enters, tails.start + std::min(wait, tails.length));
}

/// Follows a subflow's tail through the step, and returns when it passes its last port. `numbers` gives the
/// positions of the subflow's flows in the graph.
Seconds follow_subflow(const Tails& tails, SubflowState& subflow, const std::uint32_t* numbers,
                       Seconds& next_passage) {
  Seconds tier_starts;
  Seconds tier_ends;
  for (std::size_t i = 0; i < subflow.legs.size(); ++i) {
    const SubflowPlan::Leg& leg = subflow.plan->legs[i];
    if (i > 0 && leg.tier != subflow.plan->legs[i - 1].tier) tier_starts = tier_ends;
    if (tier_starts == unknown) return unknown;
    std::vector<FlowState>& states = subflow.legs[i];
    if (leg.tier == 0 && states.front().tail_passes == unknown) leave_sender(tails, subflow, numbers[0]);
    if (leg.tier == 0 && states.front().tail_passes == unknown) {
      tier_ends = unknown;
      numbers += states.size();
      continue;
    }
    subflow.is_ending = true;
    for (std::size_t n = 0; n < states.size(); ++n) {
      const Seconds enters = n == 0 ? tier_starts : states[leg.flows[n].parent].tail_passes;
      if (states[n].tail_passes == unknown && enters != unknown)
        pass_queue(tails, numbers[n], enters, next_passage);
      tier_ends = std::max(tier_ends, states[n].tail_passes);
    }
    numbers += states.size();
  }
  return tier_ends;
}

}  // namespace

void Tails::follow(Transit& transit, std::size_t index) const {
  const std::uint32_t* numbers = &graph.numbers[graph.first_numbers[index]];
  Seconds ends;
  Seconds arrives;
  transit.next_passage = unknown;
  for (SubflowState& subflow : transit.subflows) {
    const Seconds passes = follow_subflow(*this, subflow, numbers, transit.next_passage);
    ends = std::max(ends, passes);
    arrives = std::max(arrives, passes + subflow.plan->latency);
    for (const std::vector<FlowState>& leg : subflow.legs) numbers += leg.size();
  }
  transit.ends = ends;
  transit.arrives = arrives;
}

bool Tails::would_pass(const Transit& transit, std::size_t index) const {
  const std::uint32_t* number = &graph.numbers[graph.first_numbers[index]];
  for (const SubflowState& subflow : transit.subflows) {
    for (const std::vector<FlowState>& leg : subflow.legs) {
      for (std::size_t i = 0; i < leg.size() && subflow.is_ending; ++i) {
        const FlowGraph::Flow& flow = graph.flows[number[i]];
        const Rate stored = i == 0 ? graph.queues[graph.queue_of[number[i]]].stored : flow.stored;
        if (leg[i].tail_passes == unknown && moved(stored, length) > crumb && flow.arriving == Rate() &&
            runs_empty(graph, number[i], length))
          return true;
      }
      number += leg.size();
    }
  }
  return false;
}

void forget_tails_after(Seconds now, Transit& transit) {
  if (transit.ends <= now) return;
  transit.ends = transit.arrives = unknown;
  for (SubflowState& subflow : transit.subflows) {
    for (std::vector<FlowState>& leg :
         subflow.is_ending ? std::span(subflow.legs) : std::span(subflow.legs).first(0)) {
      for (FlowState& state : leg) state.tail_passes = state.tail_passes <= now ? state.tail_passes : unknown;
    }
  }
}

}  // namespace icsim::rate
