#include "icsim/network/rate/rate_network.hpp"

#include <algorithm>

#include <boost/pending/disjoint_sets.hpp>

namespace icsim::rate {
namespace {

/// The delivery says how long the worst wire on the way stalled, as it does for packets.
Delivery delivery_of(const Transit& transit, Seconds step_start) {
  const std::vector<Wire*>& wires = transit.plan->wires;
  Delivery delivery{transit.tag};
  const Wire* worst = nullptr;
  const auto uncounted = [&](const Wire* wire) { return (transit.ends - step_start) * wire->state.stalled; };
  for (std::size_t i = 0; i < transit.stalled_before.size(); ++i) {
    const Seconds stalled = wires[i]->use.stalled + uncounted(wires[i]) - transit.stalled_before[i];
    if (stalled > delivery.stalled) std::tie(worst, delivery.stalled) = std::pair(wires[i], stalled);
  }
  if (worst != nullptr) {
    delivery.stalled_link = worst->channels.front();
    delivery.note_roots(worst->roots_of(transit.leader, uncounted(worst)), [&](ChannelId root) {
      return std::ranges::any_of(wires, [&](const Wire* wire) { return wire->channels.front() == root; });
    });
  }
  delivery.time = transit.arrives;
  return delivery;
}

/// Gives when the last tail leaves its sender, if that is known.
Seconds departure_of(const Transit& transit) {
  Seconds last;
  for (const SubflowState& subflow : transit.subflows) {
    for (std::size_t leg = 0; leg < subflow.legs.size() && subflow.plan->legs[leg].tier == 0; ++leg)
      last = std::max(last, subflow.legs[leg].front().tail_passes);
  }
  return last;
}

/// Cuts a transit short at what has left its senders, and returns the bytes that are cut off.
Bytes cut_at_senders(Transit& transit, Seconds now) {
  Bytes unsent;
  for (SubflowState& subflow : transit.subflows) {
    // The senders of a merge must all get as far as the furthest one has.
    Volume kept;
    for (std::size_t leg = 0; leg < subflow.legs.size() && subflow.plan->legs[leg].tier == 0; ++leg)
      kept = std::max(kept, subflow.legs[leg].front().sent);
    kept = std::min(subflow.size, Volume(std::ceil(kept.value())));
    if (subflow.legs.front().front().tail_passes <= now) continue;
    unsent += whole_bytes(subflow.size - kept);
    subflow.size = kept;
  }
  transit.start = std::min(transit.start, now);
  return unsent;
}

/// Cuts a transit short at what has reached its receivers, and returns the bytes that are cut off. It also
/// takes back the time that the ports have spent on those bytes.
Bytes cut_at_receivers(Transit& transit, Seconds now) {
  if (transit.ends <= now) return {};
  Bytes unsent;
  for (SubflowState& subflow : transit.subflows) {
    const std::vector<SubflowPlan::Leg>& legs = subflow.plan->legs;
    Volume kept = subflow.size;
    for (std::size_t leg = 0; leg < legs.size(); ++leg) {
      Volume landed;
      for (std::size_t i = 0; i < legs[leg].flows.size(); ++i)
        landed += legs[leg].flows[i].ends_leg ? subflow.legs[leg][i].sent : Volume();
      kept = std::min(kept, Volume(std::ceil(landed.value())));
    }
    unsent += whole_bytes(subflow.size - kept);
    subflow.size = kept;
    for (std::size_t leg = 0; leg < legs.size(); ++leg) {
      for (std::size_t i = 0; i < legs[leg].flows.size(); ++i) {
        const SubflowPlan::Flow& flow = legs[leg].flows[i];
        FlowState& state = subflow.legs[leg][i];
        flow.port->wire->count_unmetered(kept * flow.share - state.sent);
        state = {.sent = kept * flow.share};
      }
    }
  }
  transit.start = std::min(transit.start, now);
  return unsent;
}

}  // namespace

std::shared_ptr<Transit> RateNetwork::make_transit(const Entry& entry) const {
  const Stream& stream = entry.stream;
  const FlowPlan& plan = *entry.plan;
  auto transit = std::make_shared<Transit>(Transit{&plan, entry.start, stream.task, stream.tag,
                                                   stream.is_slice, setup_.totals.leader_of(stream.task)});
  std::vector<std::int64_t> dealt;
  deal(plan.subflows, pieces_to_cover(stream.size, plan.unit), stream.salt, dealt);
  Bytes left = stream.size;
  for (std::size_t i = 0; i < dealt.size(); ++i) {
    const Bytes size = std::min(plan.unit * dealt[i], left);
    left -= size;
    if (size == Bytes()) continue;
    SubflowState& subflow = transit->subflows.emplace_back(SubflowState{&plan.subflows[i], volume_of(size)});
    if (stream.cap) subflow.cap = *stream.cap * (size / stream.size);
    subflow.legs.reserve(subflow.plan->legs.size());
    for (const SubflowPlan::Leg& leg : subflow.plan->legs) subflow.legs.emplace_back(leg.flows.size());
  }
  for (Wire* wire : plan.wires) {
    ++wire->users;
    wire->start_track(setup_.track_budget);
    if (!setup_.has_backpressure && wire->window > moved(wire->capacity, wire->round_trip))
      wire->window = boundless;
  }
  return transit;
}

void RateNetwork::end_step(Component& component, Seconds time) const {
  component.commit(time);
  for (const std::shared_ptr<Transit>& transit : component.retire()) {
    for (Wire* wire : transit->plan->wires) --wire->users;
    if (setup_.on_leaving) setup_.on_leaving(transit->tag);
  }
}

void RateNetwork::break_up(Component& component, Transits& into) {
  std::ranges::move(component.disband(), std::back_inserter(into));
  components_.erase(places_.extract(&component).mapped());
}

/// Groups the transits into new components and starts them. Says whether they are all free of cycles of
/// buffers.
bool RateNetwork::regroup(Transits transits, Seconds now) {
  boost::disjoint_sets_with_storage<> sets(transits.size());
  std::unordered_map<const Wire*, std::size_t> first_user;
  for (std::size_t i = 0; i < transits.size(); ++i) {
    for (const Wire* wire : transits[i]->plan->wires) {
      const Wire* shared = wire->opposite != nullptr ? std::min<const Wire*>(wire, wire->opposite) : wire;
      sets.union_set(i, first_user.try_emplace(shared, i).first->second);
    }
  }
  std::vector<Transits> groups;
  std::vector<std::size_t> group_of(transits.size(), no_index);
  for (std::size_t i = 0; i < transits.size(); ++i) {
    std::size_t& group = group_of[sets.find_set(i)];
    if (group == no_index) {
      group = groups.size();
      groups.emplace_back();
    }
    groups[group].push_back(std::move(transits[i]));
  }
  bool has_cycle = false;
  for (Transits& group : groups) {
    const auto component =
        std::make_shared<Component>(std::move(group), now, setup_.track_budget.capacity > 0);
    places_[component.get()] = components_.insert(components_.end(), component);
    has_cycle = has_cycle || component->has_cycle();
    advance(component);
  }
  return !has_cycle;
}

void RateNetwork::expect_departure(const std::shared_ptr<Transit>& transit) {
  const Seconds departs = departure_of(*transit);
  if (departs == unknown || std::exchange(transit->announced_departure, departs) == departs) return;
  setup_.clock.at(departs, [this, transit, departs] {
    if (departure_of(*transit) == departs && std::exchange(transit->reports_departure, false))
      setup_.on_departure(transit->tag);
  });
}

void RateNetwork::expect_deliveries(const Component& component) {
  for (const std::shared_ptr<Transit>& transit : component.transits()) {
    if (transit->reports_departure) expect_departure(transit);
    if (transit->arrives == unknown || transit->is_delivered || transit->announced == transit->arrives)
      continue;
    transit->announced = transit->arrives;
    setup_.clock.at(transit->arrives, [this, transit, arrives = transit->arrives,
                                       delivery = delivery_of(*transit, component.now())] {
      if (transit->arrives == arrives && !std::exchange(transit->is_delivered, true))
        setup_.on_delivery(delivery);
    });
  }
}

/// Plans steps, and commits them, until one ends in the future.
void RateNetwork::advance(const std::shared_ptr<Component>& component) {
  while (!component->is_sparse()) {
    component->plan();
    ++steps_;
    flows_swept_ += component->take_work();
    swing_steps_ += component->swings() ? 1 : 0;
    expect_deliveries(*component);
    if (component->step_end() > setup_.clock.now()) {
      return setup_.clock.at(component->step_end(), [this, weak = std::weak_ptr(component)] {
        const std::shared_ptr<Component> due = weak.lock();
        if (!due) return;
        end_step(*due, due->step_end());
        advance(due);
      });
    }
    end_step(*component, component->step_end());
  }
  Transits rest;
  break_up(*component, rest);
  regroup(std::move(rest), component->now());
}

/// Takes over the transits of the wire's component, brought up to the present.
void RateNetwork::take_from(const Wire* wire, Transits& into) {
  if (wire == nullptr || wire->component == nullptr) return;
  Component& component = *wire->component;
  end_step(component, setup_.clock.now());
  break_up(component, into);
}

RateNetwork::Transits RateNetwork::take_all() {
  Transits transits;
  while (!components_.empty()) {
    end_step(*components_.front(), setup_.clock.now());
    break_up(*components_.front(), transits);
  }
  return transits;
}

bool RateNetwork::add(std::span<const Entry> entries) {
  Seconds earliest = setup_.clock.now();
  Transits present;
  const auto take_neighbours = [&] {
    for (const Entry& entry : entries) {
      for (const Wire* wire : entry.plan->wires) {
        take_from(wire, present);
        take_from(wire->opposite, present);
      }
    }
  };
  take_neighbours();
  Transits added;
  for (const Entry& entry : entries) {
    earliest = std::min(earliest, entry.start);
    added.push_back(make_transit(entry));
  }
  if (earliest < setup_.clock.now()) {
    // The new streams catch up alone, since their neighbours have already come as far as the present.
    const bool is_sound = regroup(std::exchange(added, {}), earliest);
    if (present.empty()) return is_sound;
    take_neighbours();
  }
  std::ranges::move(added, std::back_inserter(present));
  return regroup(std::move(present), setup_.clock.now());
}

std::vector<Unsent> RateNetwork::recall(std::span<Wire* const> wires) { return cut(wires, cut_at_senders); }

std::vector<Unsent> RateNetwork::take_back(std::span<Wire* const> wires) {
  return cut(wires, cut_at_receivers);
}

std::vector<Unsent> RateNetwork::cut(std::span<Wire* const> wires, Bytes (*cut_one)(Transit&, Seconds now)) {
  Transits transits = wires.empty() ? take_all() : Transits();
  for (const Wire* wire : wires) take_from(wire, transits);
  std::vector<Unsent> unsent;
  unsent.reserve(transits.size());
  for (const std::shared_ptr<Transit>& transit : transits)
    unsent.push_back({transit->tag, cut_one(*transit, setup_.clock.now())});
  regroup(std::move(transits), setup_.clock.now());
  return unsent;
}

void RateNetwork::follow_health() {
  Transits transits = take_all();
  for (Wire& wire : planner_.wires()) wire.follow_health();
  regroup(std::move(transits), setup_.clock.now());
}

Drawings RateNetwork::hand_over(const RootLocator& locate) {
  struct Blamed {
    std::vector<ChannelId> stalled;
    /// For each of the `stalled` channels, in the same order, this holds the bundle of the root that it
    /// blames.
    std::vector<ChannelId> members;
    std::size_t next = 0;
  };
  std::unordered_map<const Wire*, Blamed> by_root;
  for (const Wire& wire : planner_.wires()) {
    for (const Wire* root : wire.roots) {
      if (root != &wire) std::ranges::copy(wire.channels, std::back_inserter(by_root[root].stalled));
    }
  }
  for (auto& [root, blamed] : by_root) {
    blamed.members = locate && root->channels.size() > 1
                         ? locate(blamed.stalled, root->channels)
                         : nearest_roots(setup_.platform, setup_.bundles, blamed.stalled, root->channels);
  }
  Drawings drawings;
  for (Wire& wire : planner_.wires()) {
    std::vector<std::size_t> own_roots;
    for (const ChannelId own : wire.channels) {
      for (const Wire* root : wire.roots) {
        Blamed* blamed = root != &wire ? &by_root[root] : nullptr;
        own_roots.push_back(
            number_of_bundle(setup_.bundles, blamed != nullptr ? blamed->members[blamed->next++] : own));
      }
    }
    if (std::optional<Drawing> drawing = wire.hand_over(std::move(own_roots), setup_.totals))
      drawings.push_back(std::move(*drawing));
  }
  return drawings;
}

}  // namespace icsim::rate
