#include "icsim/network/rate/flow_graph.hpp"

#include <algorithm>
#include <numeric>

namespace icsim::rate {
namespace {

template <class Items>
std::uint32_t count_of(const Items& items) {
  return static_cast<std::uint32_t>(items.size());
}

/// Sorts the numbers below `items` into buckets, and keeps their order within each bucket.
struct Buckets {
  template <class BucketOf>
  Buckets(std::size_t buckets, std::uint32_t items, BucketOf bucket_of) : starts(buckets + 2), places(items) {
    for (std::uint32_t i = 0; i < items; ++i) ++starts[bucket_of(i) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::uint32_t i = 0; i < items; ++i) places[i] = starts[bucket_of(i) + 1]++;
  }

  FlowGraph::Range range(std::size_t bucket) const { return {starts[bucket], starts[bucket + 1]}; }
  template <class Item>
  std::vector<Item> sorted(const std::vector<Item>& items) const {
    std::vector<Item> result(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) result[places[i]] = items[i];
    return result;
  }

  std::vector<std::uint32_t> starts;
  /// This gives each item's position in the sorted order.
  std::vector<std::uint32_t> places;
};

/// Builds a FlowGraph. It first lists everything in the order of the plans, and then sorts it into the order
/// of the sweeps.
class GraphBuilder {
 public:
  explicit GraphBuilder(FlowGraph& graph) : graph_(graph) {}

  void reserve(std::span<Transit* const> transits) const {
    std::size_t legs = 0;
    std::size_t flows = 0;
    for (const Transit* transit : transits) {
      for (const SubflowState& subflow : transit->subflows) {
        legs += subflow.legs.size();
        for (const std::vector<FlowState>& leg : subflow.legs) flows += leg.size();
      }
    }
    graph_.flows.reserve(flows);
    graph_.states.reserve(flows);
    graph_.legs.reserve(legs);
    graph_.junctions.reserve(legs - std::min(legs, transits.size()));
    graph_.queues.reserve(std::min(flows, legs * 3 / 2));
  }

  void add(const Transit& transit, SubflowState& subflow) {
    const std::uint32_t first_junction = count_of(graph_.junctions);
    for (const SubflowPlan::Junction& junction : subflow.plan->junctions)
      graph_.junctions.push_back(
          {.room = junction.room, .pulls = junction.pulls, .gathering = junction.gathering});
    for (std::size_t i = 0; i < subflow.legs.size(); ++i) {
      const SubflowPlan::Leg& plan = subflow.plan->legs[i];
      const auto tier = static_cast<std::uint32_t>(plan.tier);
      FlowGraph::Leg leg{&transit, &subflow};
      if (tier > 0) extend(graph_.junctions[leg.from = first_junction + tier - 1].outputs);
      if (tier < subflow.plan->junctions.size())
        extend(graph_.junctions[leg.into = first_junction + tier].inputs);
      add_flows(plan, subflow.legs[i], leg);
      graph_.legs.push_back(leg);
    }
  }

  void finish() {
    add_junction_edges();
    const std::vector<std::uint32_t> rank = ranks();
    const std::size_t nodes = rank.size();
    const Buckets queues(nodes, count_of(graph_.queues),
                         [&](std::uint32_t i) { return rank[graph_.queues[i].node]; });
    const Buckets flows(graph_.queues.size(), count_of(graph_.flows),
                        [&](std::uint32_t i) { return queues.places[graph_.queue_of[i]]; });
    const Buckets exits(nodes, count_of(exit_nodes_), [&](std::uint32_t i) { return rank[exit_nodes_[i]]; });

    const auto renumber = [](std::uint32_t& number, const std::vector<std::uint32_t>& places) {
      if (number != none) number = places[number];
    };
    for (FlowGraph::Flow& flow : graph_.flows) renumber(flow.parent, flows.places);
    for (std::uint32_t& queue : graph_.queue_of) renumber(queue, queues.places);
    for (std::uint32_t& flow : graph_.leg_ends) renumber(flow, flows.places);
    for (FlowGraph::Leg& leg : graph_.legs) renumber(leg.queue, queues.places);
    for (FlowGraph::Exit& exit : graph_.exits) {
      renumber(exit.queue, queues.places);
      renumber(exit.flow, flows.places);
    }
    graph_.flows = flows.sorted(graph_.flows);
    graph_.states = flows.sorted(graph_.states);
    graph_.queue_of = flows.sorted(graph_.queue_of);
    graph_.numbers = flows.places;
    graph_.exits = exits.sorted(graph_.exits);
    graph_.queues = queues.sorted(graph_.queues);
    for (std::size_t i = 0; i < graph_.queues.size(); ++i) {
      graph_.queues[i].flows = flows.range(i);
      renumber(graph_.queues[i].node, rank);
      renumber(graph_.queues[i].input, rank);
    }
    graph_.nodes.resize(nodes);
    for (Port* port : ports_) {
      const std::uint32_t place = rank[port->node];
      const Wire& wire = *port->wire;
      graph_.nodes[place] = {.port = port,
                             .queues = queues.range(place),
                             .exits = exits.range(place),
                             .window = wire.window,
                             .round_trip = wire.round_trip,
                             .packets = volume_of(wire.channel.spec->format.payload) * wire.sub_links,
                             .capacity = wire.capacity,
                             .shares_wire = wire.ports.size() > 1 || wire.channel.spec->duplex_bandwidth};
      graph_.has_shared_wires = graph_.has_shared_wires || graph_.nodes[place].shares_wire;
    }
    for (Port* port : ports_) {
      const std::deque<Port>& all = port->wire->ports;
      if (&*std::ranges::find_if(all, [](const Port& each) { return each.node != none; }) == port)
        graph_.wires.push_back(port->wire);
    }
    note_sources();
    for (Port* port : ports_) port->node = none;
    for (Turn* turn : turns_) turn->queue = none;
  }

 private:
  void note_sources() const {
    using Kind = FlowGraph::Source::Kind;
    graph_.has_late_rates = graph_.has_cycle || graph_.has_shared_wires;
    for (FlowGraph::Junction& junction : graph_.junctions) {
      const bool is_late =
          junction.pulls || junction.room >= boundless || junction.outputs.end - junction.outputs.first > 1;
      const FlowGraph::Range ends = graph_.legs[junction.inputs.first].ends;
      junction.is_plain = !is_late && ends.end - ends.first == 1;
      graph_.has_late_rates = graph_.has_late_rates || is_late;
    }
    graph_.sources.resize(graph_.queues.size());
    for (const FlowGraph::Leg& leg : graph_.legs) {
      if (leg.into != none && graph_.junctions[leg.into].pulls) continue;
      if (leg.from == none) graph_.sources[leg.queue].kind = Kind::sender;
      if (leg.from == none || !graph_.junctions[leg.from].is_plain) continue;
      const FlowGraph::Junction& junction = graph_.junctions[leg.from];
      graph_.sources[leg.queue] = {.kind = Kind::plain_junction,
                                   .feeder = graph_.leg_ends[graph_.legs[junction.inputs.first].ends.first],
                                   .size = leg.subflow->size,
                                   .gathering = junction.gathering};
    }
    for (FlowGraph::Exit& exit : graph_.exits) {
      if (exit.leg == none) continue;
      const FlowGraph::Junction& junction = graph_.junctions[graph_.legs[exit.leg].into];
      if (junction.is_plain) exit.relay = graph_.legs[junction.outputs.first].queue;
    }
  }

  /// Extends a range of legs to include the leg that is being added.
  void extend(FlowGraph::Range& legs) const {
    if (legs.end == 0) legs.first = count_of(graph_.legs);
    legs.end = count_of(graph_.legs) + 1;
  }

  std::uint32_t node_of(Port* port) {
    if (port->node == none) {
      port->node = count_of(ports_);
      ports_.push_back(port);
    }
    return port->node;
  }

  void add_exit(std::uint32_t node, const FlowGraph::Exit& exit) {
    exit_nodes_.push_back(node);
    graph_.exits.push_back(exit);
  }

  std::uint32_t queue_for(const SubflowPlan::Leg& plan, const SubflowPlan::Flow& flow) {
    if (flow.turn != nullptr && flow.turn->queue != none) return flow.turn->queue;
    const std::uint32_t queue = count_of(graph_.queues);
    const std::uint32_t node = node_of(flow.port);
    if (flow.turn == nullptr) {
      graph_.queues.push_back({.node = node, .leg = count_of(graph_.legs), .weight = plan.packet.value()});
      return queue;
    }
    const Port& before = *plan.flows[flow.parent].port;
    const Seconds lag = (flow.port->wire->byte_time - before.wire->byte_time) *
                        before.wire->channel.spec->format.payload.real();
    graph_.queues.push_back({.node = node,
                             .turn = flow.turn,
                             .input = before.node,
                             .weight = flow.turn->quantum.value(),
                             .lag = std::max(Seconds(), lag)});
    add_exit(before.node, {.queue = queue});
    edges_.emplace_back(before.node, node);
    turns_.push_back(flow.turn);
    return flow.turn->queue = queue;
  }

  void add_flows(const SubflowPlan::Leg& plan, std::vector<FlowState>& states, FlowGraph::Leg& leg) {
    const std::uint32_t first = count_of(graph_.flows);
    leg.queue = count_of(graph_.queues);
    leg.ends.first = count_of(graph_.leg_ends);
    for (std::uint32_t i = 0; i < plan.flows.size(); ++i) {
      const SubflowPlan::Flow& flow = plan.flows[i];
      graph_.queue_of.push_back(queue_for(plan, flow));
      graph_.states.push_back(&states[i]);
      graph_.flows.push_back(flow.parent == none
                                 ? FlowGraph::Flow{.rate = states[i].rate}
                                 : FlowGraph::Flow{.parent = first + flow.parent,
                                                   .split = flow.share / plan.flows[flow.parent].share,
                                                   .rate = states[i].rate});
      if (!flow.ends_leg) continue;
      graph_.leg_ends.push_back(first + i);
      if (leg.into != none && graph_.junctions[leg.into].room < boundless)
        add_exit(flow.port->node, {.flow = first + i, .leg = count_of(graph_.legs), .share = flow.share});
    }
    leg.ends.end = count_of(graph_.leg_ends);
  }

  /// Backpressure does not pass a memory, so what leaves one may come before what enters it.
  void add_junction_edges() {
    for (std::size_t i = 0; i < graph_.exits.size(); ++i) {
      if (graph_.exits[i].leg == none) continue;
      const FlowGraph::Junction& junction = graph_.junctions[graph_.legs[graph_.exits[i].leg].into];
      for (const FlowGraph::Leg& output : junction.outputs.of(graph_.legs))
        edges_.emplace_back(exit_nodes_[i], graph_.queues[output.queue].node);
    }
  }

  /// Gives each node's place in a topological order, by Kahn's algorithm. Nodes on cycles come last.
  std::vector<std::uint32_t> ranks() {
    const Buckets by_source(ports_.size(), count_of(edges_),
                            [&](std::uint32_t i) { return edges_[i].first; });
    const auto edges = by_source.sorted(edges_);
    std::vector<std::uint32_t> waits(ports_.size());
    for (const auto& [from, to] : edges) ++waits[to];
    std::vector<std::uint32_t> order;
    for (std::uint32_t node = 0; node < waits.size(); ++node) {
      if (waits[node] == 0) order.push_back(node);
    }
    for (std::size_t done = 0; done < order.size(); ++done) {
      for (const auto& [from, to] : by_source.range(order[done]).of(edges)) {
        if (--waits[to] == 0) order.push_back(to);
      }
    }
    graph_.has_cycle = order.size() < waits.size();
    for (std::uint32_t node = 0; node < waits.size(); ++node) {
      if (waits[node] > 0) order.push_back(node);
    }
    std::vector<std::uint32_t> rank(order.size());
    for (std::uint32_t place = 0; place < order.size(); ++place) rank[order[place]] = place;
    return rank;
  }

  FlowGraph& graph_;
  std::vector<Port*> ports_;
  std::vector<Turn*> turns_;
  /// This gives the node of each exit.
  std::vector<std::uint32_t> exit_nodes_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges_;
};

}  // namespace

FlowGraph::FlowGraph(std::span<Transit* const> transits) {
  GraphBuilder builder(*this);
  builder.reserve(transits);
  for (Transit* transit : transits) {
    first_numbers.push_back(count_of(flows));
    for (SubflowState& subflow : transit->subflows) builder.add(*transit, subflow);
  }
  builder.finish();
}

}  // namespace icsim::rate
