// This header is internal: it may change in any release.
#pragma once

#include <span>

#include "icsim/network/rate/transit.hpp"

namespace icsim::rate {

/// A FlowGraph lays the streams of one component out in arrays for the solver's sweeps. A *node* is a port,
/// and a *flow* is one subflow's data on one port. Nodes come in the order in which data passes them, and
/// each node's queues and each queue's flows lie together.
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
    /// The flow gets this share of what its parent sends.
    double split = 1;
    /// `stored` is the flow's backlog divided by the step's length. `arriving` joins that backlog, and `rate`
    /// leaves it.
    Rate stored;
    Rate arriving;
    Rate rate;
  };

  /// A queue is one competitor for a port. It is either a Turn or a leg that starts there.
  struct Queue {
    Range flows;
    std::uint32_t node = 0;
    std::uint32_t leg = none;
    /// These are set if the queue is a turn. `input` is the node that feeds it.
    Turn* turn = nullptr;
    std::uint32_t input = none;
    /// The round-robin weight is the queue's quantum in bytes.
    double weight = 1;
    /// A packet takes this much longer to leave on this port than it took to arrive.
    Seconds lag;
    /// `stored` and `arriving` are sums over the queue's flows. `demand` is what it would send if it could,
    /// and `served` is what it does send.
    Rate stored;
    Rate arriving;
    Rate demand;
    Rate served;
    /// Round robin would give the queue this rate if it always had a packet.
    Rate grant = unlimited;
    /// The queue would take more if its grant rose.
    bool is_hungry = true;
  };

  /// An exit is one way out of a node's buffer. It is a turn's queue, or a flow that ends in a junction.
  struct Exit {
    std::uint32_t queue = none;
    std::uint32_t flow = none;
    std::uint32_t leg = none;
    /// If the exit is a plain junction (see Source), this queue takes the data on from there.
    std::uint32_t relay = none;
    double share = 0;
    /// A plain junction holds this much more than its room at the start of the step.
    Volume excess;
  };
  /// A source says where a queue that starts a leg gets its data. Nearly all such queues are senders, or
  /// follow a *plain* junction, which only cuts one flow's data into new packets. A sweep finds all that it
  /// needs of those here, in its own order, since looking up their legs and junctions would miss the cache
  /// several times for each.
  struct Source {
    enum class Kind : std::uint8_t { other, sender, plain_junction };

    Kind kind = Kind::other;
    /// These describe a plain junction: the flow that feeds it, and its figures at the start of the step.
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
    /// These figures are copied from the wire, so that a sweep reads only the graph. `packets` is the payload
    /// of one packet on each sub-link.
    Volume window;
    Seconds round_trip;
    Volume packets;
    /// This is the part of the wire's rate that other ports leave for this one.
    Rate capacity;
    Rate demand;
    Rate rate;
    /// The node's buffer holds `backlog` at the end of the step, and most of that waits for the node
    /// `waits_for`.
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
    /// This is a range of `leg_ends`, which lists the flows that end the leg.
    Range ends;
    std::uint32_t from = none;
    std::uint32_t into = none;
    /// By the start of the step, `sent` has left the leg's first port and `landed` has left its last ports.
    Volume sent;
    Volume landed;
  };

  struct Junction {
    /// These are ranges of `legs`.
    Range inputs;
    Range outputs;
    Volume room;
    bool pulls = false;
    Volume gathering;
    /// The slowest of the legs that the junction keeps together can have sent this much by the end of the
    /// step.
    Volume reach = boundless;
    std::uint32_t slowest = none;
    bool is_plain = false;
  };

  explicit FlowGraph(std::span<Transit* const> transits);

  std::vector<Flow> flows;
  /// These two have an entry for each flow.
  std::vector<FlowState*> states;
  std::vector<std::uint32_t> queue_of;
  std::vector<Queue> queues;
  /// This has an entry for each queue.
  std::vector<Source> sources;
  std::vector<Exit> exits;
  std::vector<Node> nodes;
  std::vector<Leg> legs;
  std::vector<std::uint32_t> leg_ends;
  std::vector<Junction> junctions;
  /// `numbers` gives each flow's position in `flows`, in the order of the transits and their plans.
  /// `first_numbers` says where each transit's entries start.
  std::vector<std::uint32_t> numbers;
  std::vector<std::uint32_t> first_numbers;
  std::vector<Wire*> wires;
  /// Buffers wait for each other in a circle, so they could deadlock, which rates cannot show.
  bool has_cycle = false;
  bool has_shared_wires = false;
  /// Memories, merges and multicasts pass rates against the order of the nodes, so those rates arrive one
  /// sweep late.
  bool has_late_rates = false;
};

}  // namespace icsim::rate
