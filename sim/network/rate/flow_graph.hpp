// This header is internal: it may change in any release.
#pragma once

#include <span>

#include "icsim/network/rate/transit.hpp"

namespace icsim::rate {

/// The streams of one component, laid out in arrays for the solver's sweeps. Nodes come in the order that
/// data passes them, and each node's queues and each queue's flows lie together.
struct FlowGraph {
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t end = 0;

    template <class Items>
    auto of(Items& items) const {
      return std::span(items).subspan(first, end - first);
    }
  };

  struct Flow {
    std::uint32_t parent = none;
    /// It gets this share of what its parent sends.
    double split = 1;
    /// Its backlog spread over the step, what joins that, and what leaves.
    Rate stored;
    Rate arriving;
    Rate rate;
  };

  /// One competitor for a port: a turn, or a leg that starts there.
  struct Queue {
    Range flows;
    std::uint32_t node = 0;
    std::uint32_t leg = none;
    /// A turn has the node that feeds it.
    Turn* turn = nullptr;
    std::uint32_t input = none;
    /// Its quantum in bytes.
    double weight = 1;
    /// A packet takes this much longer to leave on this port than it took to arrive.
    Seconds lag;
    /// Sums over its flows; what it would send if it could; and what it does send.
    Rate stored;
    Rate arriving;
    Rate demand;
    Rate served;
    /// Round robin would give it this if it always had a packet.
    Rate grant = unlimited;
    /// It would take more if its grant rose.
    bool is_hungry = true;
  };

  /// One way out of a node's buffer: a turn's queue, or a flow that ends in a junction.
  struct Exit {
    std::uint32_t queue = none;
    std::uint32_t flow = none;
    std::uint32_t leg = none;
    /// Behind a plain junction, this queue takes the data on.
    std::uint32_t relay = none;
    double share = 0;
    /// A plain junction holds this much more than its room at the start of the step.
    Volume excess;
  };
  /// Where a queue that starts a leg gets its data. Nearly all are senders, or follow a *plain* junction,
  /// which only cuts one flow's data anew. A sweep finds all that it needs of those here, in its own order,
  /// since looking up their legs and junctions would miss the cache several times for each.
  struct Source {
    enum class Kind : std::uint8_t { other, sender, plain_junction };

    Kind kind = Kind::other;
    /// These are of a plain junction: the flow that feeds it, and its figures at the start of the step.
    std::uint32_t feeder = none;
    Volume landed;
    Volume sent;
    Volume size;
    Volume gathering;
  };

  struct Node {
    Port* port = nullptr;
    Range queues;
    Range exits;
    /// These are the wire's, copied so that a sweep reads only the graph. `packets` is one for each sub-link.
    Volume window;
    Seconds round_trip;
    Volume packets;
    /// What the wire leaves for this port.
    Rate capacity;
    Rate demand;
    Rate rate;
    /// Its buffer holds this at the end of the step, and most of it waits for that node.
    Volume backlog;
    std::uint32_t waits_for = none;
    bool shares_wire = false;
    /// These let a sweep pass over nodes whose inputs are as they were in the sweep before.
    bool has_new_allowance = true;
    bool has_new_demand = true;
    bool has_new_rates = true;
    bool has_new_grants = true;
  };

  struct Leg {
    const Transit* transit = nullptr;
    const SubflowState* subflow = nullptr;
    std::uint32_t queue = 0;
    /// Into `leg_ends`.
    Range ends;
    std::uint32_t from = none;
    std::uint32_t into = none;
    /// At the start of the step: what has left its first port, and its last ones.
    Volume sent;
    Volume landed;
  };

  struct Junction {
    /// Into `legs`.
    Range inputs;
    Range outputs;
    Volume room;
    bool pulls = false;
    Volume gathering;
    /// The slowest of the legs that it keeps together can have sent this by the end of the step.
    Volume reach = boundless;
    std::uint32_t slowest = none;
    bool is_plain = false;
  };

  explicit FlowGraph(std::span<Transit* const> transits);

  std::vector<Flow> flows;
  /// By flow.
  std::vector<FlowState*> states;
  std::vector<std::uint32_t> queue_of;
  std::vector<Queue> queues;
  /// By queue.
  std::vector<Source> sources;
  std::vector<Exit> exits;
  std::vector<Node> nodes;
  std::vector<Leg> legs;
  std::vector<std::uint32_t> leg_ends;
  std::vector<Junction> junctions;
  /// The graph's numbers of all flows, in the order of the transits and their plans, and each transit's
  /// first.
  std::vector<std::uint32_t> numbers;
  std::vector<std::uint32_t> first_numbers;
  std::vector<Wire*> wires;
  /// Buffers wait for each other in a circle, so they could deadlock, which rates cannot show.
  bool has_cycle = false;
  bool has_shared_wires = false;
  /// Memories, merges and multicasts pass rates against the order of the nodes, and so a sweep late.
  bool has_late_rates = false;
};

}  // namespace icsim::rate
