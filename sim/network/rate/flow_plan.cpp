#include "icsim/network/rate/flow_plan.hpp"

#include <algorithm>

#include "icsim/core/random.hpp"

namespace icsim::rate {
namespace {

std::uint64_t code_of(const Hop& before, const Hop& here) {
  return scramble(scramble(before.channel, before.virtual_channel),
                  scramble(here.channel, here.virtual_channel));
}

/// Gives a junction with the same room as the packet model's Junction has.
SubflowPlan::Junction junction_between(const Platform& platform, HopSpan input, std::size_t inputs,
                                       HopSpan output) {
  if (output.front().joint == Joint::next_tier_from_memory) return {boundless};
  const Channel& out = platform.channel(output.front().channel);
  const Channel& in = platform.channel(input.back().channel);
  const bool pulls = inputs > 1 || input.front().joint == Joint::next_tier_from_memory;
  Bytes room = out.spec->format.payload * (2 * out.count) + in.spec->format.payload * in.count;
  // A pulled sender may run two bandwidth-delay products ahead for each hop. One of them is on the wire, so
  // only the other counts as room.
  for (const Hop& hop : pulls ? input : HopSpan())
    room += platform.channel(hop.channel).bdp() * platform.channel(hop.channel).count;
  return {volume_of(room), pulls,
          volume_of(std::max(Bytes(), out.spec->format.payload - in.spec->format.payload))};
}

/// Gives the delay that whole packets add to a fluid's time. A fluid passes all legs at once, but a packet
/// must be whole at each junction before it goes on. The last packet therefore adds its time on every tier
/// but the slowest, and it uses one sub-link where the fluid had them all.
Seconds packet_delay(const Platform& platform, const CutPath& path, Bytes unit) {
  Seconds sum;
  Seconds slowest;
  Seconds gathering;
  Seconds before;
  Bytes packet_before = max_size;
  for (const HopSpan leg : path.legs) {
    if (leg.front().joint == Joint::another_branch) continue;
    const Bytes packet = platform.channel(leg.front().channel).spec->format.payload;
    Seconds on_all;
    Seconds on_one;
    for (const Hop& hop : leg) {
      const Channel& channel = platform.channel(hop.channel);
      on_all = std::max(on_all, unit / channel.payload_rate());
      on_one = std::max(on_one, packet / channel.payload_rate() * channel.live);
    }
    sum += std::max(on_all, (on_all + on_one) / 2);
    // The solver already models the gathering of larger packets where that holds up the slowest tier, so it
    // is not counted twice.
    if (packet > packet_before && on_all > slowest) gathering += before * (1 - packet_before / packet);
    slowest = std::max(slowest, on_all);
    before = on_all;
    packet_before = packet;
  }
  return sum - slowest - gathering;
}

SubflowPlan lay_out(const Platform& platform, const CutPath& path) {
  SubflowPlan subflow;
  subflow.legs.reserve(path.legs.size());
  std::size_t tier_start = 0;
  for (std::size_t i = 0; i < path.legs.size(); ++i) {
    const Hop& first = path.legs[i].front();
    if (i > 0 && first.joint != Joint::another_branch) {
      subflow.junctions.push_back(
          junction_between(platform, path.legs[tier_start], i - tier_start, path.legs[i]));
      tier_start = i;
    }
    subflow.legs.push_back(
        {{}, subflow.junctions.size(), volume_of(platform.channel(first.channel).spec->format.payload)});
  }
  return subflow;
}

/// Turns the flows' shares of the route into shares of the subflow, and makes the subflow stand for all
/// copies of the route.
void normalise(SubflowPlan& subflow, double copies) {
  subflow.copies *= copies;
  for (SubflowPlan::Leg& leg : subflow.legs) {
    leg.packet = leg.packet * subflow.copies;
    for (SubflowPlan::Flow& flow : leg.flows) flow.share /= subflow.share;
  }
  for (SubflowPlan::Junction& junction : subflow.junctions)
    junction = {std::min(boundless, junction.room * subflow.copies), junction.pulls,
                junction.gathering * subflow.copies};
}

/// Calls `visit` once for each turn that the routes take, with its code and its two hops.
template <class Visit>
void for_each_distinct_turn(const std::vector<std::vector<const Route*>>& like_routes, Visit visit) {
  const auto for_each_path = [&](auto on_path) {
    for (const std::vector<const Route*>& routes : like_routes) {
      for (const Route* route : routes) std::ranges::for_each(route->paths, on_path);
    }
  };
  std::size_t hops = 0;
  for_each_path([&](const Path& path) { hops += path.hops.size(); });
  ColourSet seen(hops);
  for_each_path([&](const Path& path) {
    for (std::size_t i = 1; i < path.hops.size(); ++i) {
      const std::uint64_t code = code_of(path.hops[i - 1], path.hops[i]);
      if (path.hops[i].joint == Joint::continues && seen.insert(code))
        visit(code, path.hops[i - 1], path.hops[i]);
    }
  });
}

void list_wires(FlowPlan& plan) {
  for (const SubflowPlan& subflow : plan.subflows) {
    for (const SubflowPlan::Leg& leg : subflow.legs) {
      for (const SubflowPlan::Flow& flow : leg.flows) plan.wires.push_back(flow.port->wire);
    }
  }
  std::ranges::sort(plan.wires, {}, [](const Wire* wire) { return wire->channels.front(); });
  plan.wires.erase(std::unique(plan.wires.begin(), plan.wires.end()), plan.wires.end());
  for (const Wire* wire : plan.wires)
    plan.longest_round_trip = std::max(plan.longest_round_trip, wire->round_trip);
}

}  // namespace

Wire& Planner::wire_of(ChannelId id) {
  Wire*& wire = by_channel_[id];
  if (wire != nullptr) return *wire;
  wire = &wires_.emplace_back(platform_, bundles_, std::vector{id});
  if (const auto other = by_channel_.find(Platform::opposite(id));
      wire->channel.spec->duplex_bandwidth && other != by_channel_.end()) {
    wire->opposite = other->second;
    other->second->opposite = wire;
  }
  return *wire;
}

/// Round robin serves each turn between single channels separately, so a turn between bundles gets the quanta
/// of all the turns that it stands for.
Volume Planner::quantum_of(const Hop& input, const Hop& output) const {
  const Channel& channel = platform_.channel(input.channel);
  const auto inputs = static_cast<double>(bundles_.width_of(input.channel)) /
                      static_cast<double>(bundles_.count_like(channel.to));
  const bool turns_back = output.channel == Platform::opposite(input.channel) && inputs > 1;
  return volume_of(channel.spec->format.payload * channel.count) *
         ((turns_back ? inputs - 1 : inputs) * static_cast<double>(bundles_.width_of(output.channel)));
}

FlowPlan Planner::plan(const Route& route, double copies, const PortOf& port_of,
                       const TurnOf& turn_of) const {
  FlowPlan plan{.rate = route.rate * copies};
  // Subflows whose legs start and end on the same ports become one.
  std::map<std::vector<const Port*>, std::size_t> by_ends;
  // The key is a hash of a flow's subflow, leg, parent and port.
  std::unordered_map<std::uint64_t, std::uint32_t> known_flows;
  const bool is_lone_path = route.paths.size() == 1;
  const auto add_path = [&](std::size_t index, const CutPath& path) {
    for (std::size_t leg = 0; leg < path.legs.size(); ++leg) {
      std::vector<SubflowPlan::Flow>& flows = plan.subflows[index].legs[leg].flows;
      flows.reserve(path.legs[leg].size());
      std::uint32_t parent = none;
      for (const Hop& hop : path.legs[leg]) {
        Port* port = port_of(hop);
        const std::uint64_t key = scramble((index << 48U) + (leg << 32U) + parent,
                                           (port->wire->channels.front() << 16U) + hop.virtual_channel);
        const auto next = static_cast<std::uint32_t>(flows.size());
        const std::uint32_t flow = is_lone_path ? next : known_flows.try_emplace(key, next).first->second;
        if (flow == next)
          flows.push_back({port, parent == none ? nullptr : turn_of(*std::prev(&hop), hop), parent});
        if (parent != none) flows[parent].ends_leg = false;
        parent = flow;
        flows[parent].share += path.share;
      }
    }
    plan.subflows[index].share += path.share;
  };

  const auto note_ends = [&](const CutPath& path) {
    std::vector<const Port*> ends;
    ends.reserve(2 * path.legs.size());
    for (const HopSpan leg : path.legs) {
      ends.insert(ends.end(), {port_of(leg.front()), port_of(leg.back())});
      plan.unit = std::max(plan.unit, platform_.channel(leg.front().channel).spec->format.payload);
    }
    return ends;
  };

  for (const std::vector<CutPath>& paths : cut_into_subflows(platform_, route)) {
    const auto [known, is_new] = by_ends.try_emplace(note_ends(paths.front()), plan.subflows.size());
    if (is_new) plan.subflows.push_back(lay_out(platform_, paths.front()));
    SubflowPlan& subflow = plan.subflows[known->second];
    subflow.copies += 1;
    subflow.latency =
        std::max(subflow.latency, route.latency + packet_delay(platform_, paths.front(), plan.unit));
    for (const CutPath& path : paths) add_path(known->second, path);
  }
  for (SubflowPlan& subflow : plan.subflows) normalise(subflow, copies * route.copies);
  list_wires(plan);
  return plan;
}

const FlowPlan& Planner::plan_of(const Route& route) {
  if (const auto known = plans_.find(&route); known != plans_.end()) return known->second;
  const auto port_of = [this](const Hop& hop) { return &wire_of(hop.channel).ports[hop.virtual_channel]; };
  const auto turn_of = [this](const Hop& before, const Hop& here) {
    return &turns_.try_emplace(code_of(before, here), Turn{quantum_of(before, here)}).first->second;
  };
  return plans_[&route] = plan(route, 1, port_of, turn_of);
}

std::vector<FlowPlan> Planner::plans_of(const std::vector<std::vector<const Route*>>& like_routes,
                                        const std::function<ChannelClass(ChannelId)>& class_of) {
  const auto wide_wire_of = [&](ChannelId id) {
    const ChannelClass like = class_of(id);
    Wire*& wire = by_class_[like.number];
    if (wire == nullptr) wire = &wires_.emplace_back(platform_, bundles_, *like.channels);
    return wire;
  };
  const auto port_of = [&](const Hop& hop) {
    Wire* wire = wide_wire_of(hop.channel);
    if (wire->opposite == nullptr && wire->channel.spec->duplex_bandwidth) {
      wire->opposite = wide_wire_of(Platform::opposite(hop.channel));
      wire->opposite->opposite = wire;
    }
    return &wire->ports[hop.virtual_channel];
  };

  struct Turns {
    Volume quantum;
    std::uint64_t code = 0;
  };
  std::map<std::pair<const Port*, const Port*>, Turns> between;
  for_each_distinct_turn(like_routes, [&](std::uint64_t code, const Hop& before, const Hop& here) {
    Turns& turns = between[{port_of(before), port_of(here)}];
    turns = {turns.quantum + quantum_of(before, here), turns.code + code};
  });
  // Batches that take the same turns share their queues.
  const auto turn_of = [&](const Hop& before, const Hop& here) {
    const std::pair ports(port_of(before), port_of(here));
    const Turns& turns = between.at(ports);
    const std::uint64_t sizes =
        scramble(ports.first->wire->channels.size(), ports.second->wire->channels.size());
    return &turns_.try_emplace(scramble(sizes, turns.code), Turn{turns.quantum}).first->second;
  };
  std::vector<FlowPlan> plans;
  plans.reserve(like_routes.size());
  for (const std::vector<const Route*>& routes : like_routes)
    plans.push_back(plan(*routes.front(), static_cast<double>(routes.size()), port_of, turn_of));
  return plans;
}

}  // namespace icsim::rate
