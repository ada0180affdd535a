#include "icsim/network/rate/component.hpp"

#include <algorithm>

#include "icsim/network/rate/tails.hpp"

namespace icsim::rate {
namespace {

/// No step need be shorter than this share of the briefest stream's life. Finishes that lie closer together
/// than that share one step.
constexpr double resolution = 0.004;
/// A step costs as much as its component has flows. Beyond this many flows the component is *coarse*, and its
/// steps grow with the flows by up to `most_coarseness`. They grow only as far as the ports are crowded,
/// because where a port has many flows, the moment of one finish hardly changes its load.
constexpr double flows_in_fine_steps = 20'000;
constexpr double most_coarseness = 12;
constexpr double flows_of_a_crowded_port = 10;
/// A step is shortened if its sweeps have not agreed after this many. A coarse component gets fewer sweeps.
constexpr double most_sweeps = 40;
constexpr double least_sweeps = 6;
/// A step is at most this many times as long as the time since the last change.
constexpr double growth = 3;
/// Backpressure can feed back on itself so that the backlogs swing and never settle. The sweeps then keep
/// failing to agree, and a long step would give the point of balance, which is not the mean of the swing.
/// From `failures_of_a_swing` failures on, each failure makes the steps `swing_refinement` times shorter, for
/// as long as `swing_steps` shortest steps would take.
constexpr int failures_of_a_swing = 6;
constexpr double swing_refinement = 16;
constexpr double swing_steps = 64;

std::vector<Transit*> pointers_to(const Component::Transits& transits) {
  std::vector<Transit*> pointers;
  pointers.reserve(transits.size());
  for (const std::shared_ptr<Transit>& transit : transits) pointers.push_back(transit.get());
  return pointers;
}

double coarseness_of(const FlowGraph& graph) {
  const auto flows = static_cast<double>(graph.flows.size());
  const double crowding =
      flows / std::max(1.0, static_cast<double>(graph.nodes.size())) / flows_of_a_crowded_port;
  return std::clamp(std::min(flows / flows_in_fine_steps, crowding), 1.0, most_coarseness);
}

template <class Visit>
void for_each_flow(Transit& transit, Visit visit) {
  for (SubflowState& subflow : transit.subflows) {
    for (std::size_t leg = 0; leg < subflow.legs.size(); ++leg) {
      for (std::size_t i = 0; i < subflow.legs[leg].size(); ++i) {
        const SubflowPlan::Flow& plan = subflow.plan->legs[leg].flows[i];
        visit(*plan.port->wire, subflow.size * plan.share, subflow.legs[leg][i]);
      }
    }
  }
}

/// Retires a transit. It counts the payload, and the busy time of any bytes that the steps have left over.
void close_accounts(Transit& transit) {
  for_each_flow(transit, [](Wire& wire, Volume size, FlowState& state) {
    wire.use.payload += whole_bytes(size);
    wire.count_unmetered(size - state.sent);
    state.sent = size;
  });
  transit.is_retired = true;
}

}  // namespace

Component::Component(Transits transits, Seconds now, bool has_timeline)
    : transits_(std::move(transits)),
      graph_(pointers_to(transits_)),
      coarseness_(coarseness_of(graph_)),
      solver_(graph_, static_cast<int>(std::max(least_sweeps, most_sweeps / coarseness_))),
      has_timeline_(has_timeline),
      now_(now),
      changed_at_(now),
      step_end_(now) {
  for (Wire* wire : graph_.wires) wire->component = this;
  const auto leader_of = [](const std::shared_ptr<Transit>& transit) { return transit->leader; };
  if (std::ranges::adjacent_find(transits_, std::not_equal_to(), leader_of) == transits_.end())
    leader_ = transits_.front()->leader;
}

Component::Limits Component::limits() {
  Limits limits;
  Seconds briefest = unknown;
  Seconds until_last_finish;
  const auto expect_finish = [&](Seconds wait) {
    limits.until_finish = std::min(limits.until_finish, wait);
    until_last_finish = std::max(until_last_finish, wait);
  };
  for (const std::shared_ptr<Transit>& transit : transits_) {
    if (transit->ends <= now_) {
      changed_at_ = std::max(changed_at_, transit->ends);
      continue;
    }
    if (transit->start > now_) {
      limits.until_start = std::min(limits.until_start, transit->start - now_);
      continue;
    }
    if (transit->stalled_before.empty()) {
      for (const Wire* wire : transit->plan->wires) transit->stalled_before.push_back(wire->use.stalled);
      changed_at_ = now_;
    }
    if (transit->next_passage > now_ && transit->next_passage != unknown)
      expect_finish(transit->next_passage - now_);
    Volume left;
    for (const SubflowState& subflow : transit->subflows) {
      const FlowState& sender = subflow.legs.front().front();
      left += subflow.size - sender.sent;
      if (sender.tail_passes == unknown && sender.rate > Rate())
        expect_finish(time_for(subflow.size - sender.sent, sender.rate));
      // Tails on their way change the rates as they pass.
      if (sender.tail_passes != unknown)
        changed_at_ = std::max(changed_at_, std::min(sender.tail_passes, now_));
    }
    briefest = std::min(briefest, now_ - transit->start + time_for(left, transit->plan->rate));
    limits.finest = std::max(limits.finest, transit->plan->longest_round_trip / 2);
  }
  // A component with few streams has few finishes, so it can afford a step for each.
  const double crowding = std::min(1.0, static_cast<double>(transits_.size() - retired_) / 64);
  // The last finish is the one that a collective waits for, so steps shorten as it draws near.
  const Seconds coarse = std::min(briefest * (resolution * coarseness_) * crowding, until_last_finish / 2);
  limits.shortest = briefest == unknown ? Seconds(1e-7) : std::max(limits.finest, coarse);
  limits.finest = std::max(limits.finest, limits.shortest / swing_refinement);
  return limits;
}

void Component::note_tasks() const {
  for (const std::shared_ptr<Transit>& transit : transits_) {
    if (transit->start > now_ || transit->ends <= now_) continue;
    for (Wire* wire : transit->plan->wires) {
      WireState& state = wire->state;
      state.has_several_tasks =
          state.has_several_tasks || (state.task != no_index && state.task != transit->task);
      state.task = state.has_several_tasks ? no_index : transit->task;
    }
  }
}

/// Charges the stalls of each wire to the operations on it, in proportion to their rates.
void Component::share_stalls(Seconds duration) {
  const auto stalls = [](const Wire* wire) { return wire->state.stalled > 0; };
  if (leader_) {
    for (Wire* wire : graph_.wires) {
      if (stalls(wire)) wire->blame(*leader_, duration, 1);
    }
    return;
  }
  const auto for_each_stalled_flow = [&](auto visit) {
    for (const std::shared_ptr<Transit>& transit : transits_) {
      if (transit->is_retired || transit->start > now_ || std::ranges::none_of(transit->plan->wires, stalls))
        continue;
      // Each rate is raised a little, so that flows which all stand still share equally.
      for_each_flow(*transit, [&](Wire& wire, Volume /*size*/, const FlowState& state) {
        if (stalls(&wire)) visit(*transit, wire, state.rate + Rate(1));
      });
    }
  };
  for_each_stalled_flow([](const Transit& /*transit*/, Wire& wire, Rate rate) { wire.state.shared += rate; });
  for_each_stalled_flow([&](const Transit& transit, Wire& wire, Rate rate) {
    wire.blame(transit.leader, duration, rate / wire.state.shared);
  });
}

/// Says whether a tail passes a port within the solved step, or a sender changes its rate by so much that the
/// moment matters.
bool Component::hides_a_change() const {
  const Tails tails{graph_, solver_, now_, step_};
  for (std::size_t i = 0; i < transits_.size(); ++i) {
    if (transits_[i]->ends == unknown && tails.would_pass(*transits_[i], i)) return true;
  }
  return std::ranges::any_of(graph_.legs, [&](const FlowGraph::Leg& leg) {
    const FlowGraph::Queue& queue = graph_.queues[leg.queue];
    if (leg.from != none || queue.served <= Rate()) return false;
    const Volume change = moved(queue.served - graph_.states[queue.flows.first]->rate, step_);
    return leg.sent + moved(queue.served, step_) >= leg.subflow->size ||
           std::abs(change / leg.subflow->size) > resolution * coarseness_;
  });
}

/// The moment at which a tail passes within a step is an estimate, but the last tail cannot pass before the
/// busiest wire has carried all of the step's bytes. This delays that tail if need be, and returns when it
/// passes.
Seconds Component::wait_for_wires(Seconds last_end) {
  Seconds carried = last_end;
  for (const Wire* wire : graph_.wires) carried = std::max(carried, now_ + step_ * wire->state.busy);
  for (const std::shared_ptr<Transit>& transit : transits_) {
    if (transit->ends != last_end || last_end <= now_) continue;
    transit->ends = carried;
    transit->arrives += carried - last_end;
  }
  return carried;
}

void Component::plan() {
  const Seconds last_change = changed_at_;
  const Limits limit = limits();
  const bool may_jump = is_steady_ && changed_at_ == last_change && now_ > changed_at_ &&
                        std::min(limit.until_finish, limit.until_start) != unknown;
  step_ =
      std::min(may_jump ? unknown : (now_ - changed_at_) * growth, limit.until_finish - limit.shortest / 2);
  // A coarse component cannot afford to try long steps again and again.
  if (coarseness_ > 1) step_ = std::min(step_, longest_agreed_);
  step_ = std::min(swings() ? limit.finest : std::max(step_, limit.shortest), limit.until_start);
  bool agrees = solver_.solve(now_, step_, step_ <= limit.shortest);
  if (!agrees && coarseness_ == 1 && step_ > limit.finest && ++failures_ >= failures_of_a_swing) {
    swings_until_ = now_ + limit.shortest * swing_steps;
    step_ = limit.finest;
    agrees = solver_.solve(now_, step_, true);
  }
  longest_agreed_ = agrees ? longest_agreed_ * 1.25 : step_ / 4;
  // The shorter the step, the more the buffers damp the sweeps, and the less a mean rate hides.
  while (step_ > limit.shortest && (!agrees || hides_a_change())) {
    step_ = std::max(limit.shortest, step_ / 4);
    changed_at_ = std::max(changed_at_, now_ - step_ / growth);
    agrees = solver_.solve(now_, step_, step_ <= limit.shortest);
  }
  is_steady_ = agrees && solver_.is_steady();
  solver_.describe_wires();
  if (has_timeline_) note_tasks();

  const Tails tails{graph_, solver_, now_, step_};
  Seconds last_end = now_;
  step_end_ = now_ + step_;
  for (std::size_t i = 0; i < transits_.size(); ++i) {
    Transit& transit = *transits_[i];
    if (transit.start <= now_ && transit.ends == unknown) tails.follow(transit, i);
    last_end = std::max(last_end, transit.ends);
    // Rounding must not end the step a hair before a start.
    if (transit.start - now_ == step_) step_end_ = transit.start;
  }
  if (last_end < step_end_) last_end = wait_for_wires(last_end);
  step_end_ = std::min(last_end, std::max(step_end_, Seconds(std::nextafter(now_.value(), unknown.value()))));
}

/// Marks where in the turn's backlog each flow's new data lies, so that the backlog leaves in order of
/// arrival. The new data is what has arrived in the time `sending`.
void Component::keep_order(const FlowGraph::Queue& queue, Seconds sending) {
  if (queue.stored == Rate() && queue.served >= queue.demand) return;
  Turn& turn = *queue.turn;
  const Volume old_end = turn.served + moved(queue.stored, step_);
  turn.served += moved(queue.served, sending);
  const Volume new_end = old_end + moved(queue.arriving, sending);
  const bool is_empty = new_end - turn.served < crumb;
  for (std::uint32_t i = queue.flows.first; i < queue.flows.end; ++i) {
    const FlowGraph::Flow& flow = graph_.flows[i];
    std::vector<FlowState::Mark>& marks = graph_.states[i]->marks;
    const Volume arrived = graph_.states[flow.parent]->sent * flow.split;
    if (flow.arriving > Rate() && (marks.empty() || marks.back().position < old_end - crumb))
      marks.push_back({old_end, arrived - moved(flow.arriving, sending)});
    if (flow.arriving > Rate()) marks.push_back({new_end, arrived});
    // An unbounded buffer gathers thousands of marks, so a binary search finds those that have been served.
    marks.erase(marks.begin(),
                is_empty ? marks.end()
                         : std::ranges::upper_bound(marks, turn.served, {}, &FlowState::Mark::position));
  }
  if (is_empty) turn.served = {};
}

void Component::commit(Seconds time) {
  const bool is_whole = time >= step_end_;
  const Seconds duration = time - now_;
  const Seconds sending = is_whole ? step_ : duration;
  if (step_ > Seconds()) {
    for (std::size_t i = 0; i < graph_.flows.size() && sending > Seconds(); ++i) {
      FlowState& state = *graph_.states[i];
      state.rate = graph_.flows[i].rate;
      state.sent += moved(state.rate, sending);
    }
    for (const FlowGraph::Queue& queue : graph_.queues) {
      if (queue.turn != nullptr && sending > Seconds()) keep_order(queue, sending);
    }
    for (Wire* wire : graph_.wires) {
      if (is_whole && duration > Seconds() && duration < step_) {
        wire->state.busy *= step_ / duration;
        wire->state.stalled = std::clamp(1 - wire->state.busy, 0.0, wire->state.stalled);
        wire->state.stalled_by_buffer = std::min(wire->state.stalled_by_buffer, wire->state.stalled);
      }
      wire->record(now_, duration);
    }
    if (duration > Seconds()) share_stalls(duration);
  }
  for (const std::shared_ptr<Transit>& transit : is_whole ? Transits() : transits_)
    forget_tails_after(time, *transit);
  now_ = step_end_ = time;
  step_ = {};
}

Component::Transits Component::retire() {
  Transits retired;
  for (const std::shared_ptr<Transit>& transit : transits_) {
    if (transit->is_retired || transit->ends > now_) continue;
    close_accounts(*transit);
    retired.push_back(transit);
  }
  retired_ += retired.size();
  return retired;
}

Component::Transits Component::disband() {
  for (Wire* wire : graph_.wires) {
    wire->component = nullptr;
    if (wire->users > 0) continue;
    wire->close_span();
    for (Port& port : wire->ports) port.allowance = unlimited;
  }
  std::erase_if(transits_, [](const std::shared_ptr<Transit>& transit) { return transit->is_retired; });
  return std::move(transits_);
}

std::size_t Component::take_work() {
  const std::int64_t sweeps = solver_.sweeps() - sweeps_counted_;
  sweeps_counted_ = solver_.sweeps();
  return graph_.flows.size() * static_cast<std::size_t>(sweeps);
}

}  // namespace icsim::rate
