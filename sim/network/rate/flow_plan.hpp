// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <unordered_map>

#include "icsim/network/legs.hpp"
#include "icsim/network/rate/wire.hpp"

namespace icsim::rate {

inline constexpr std::uint32_t none = UINT32_MAX;

/// The queue of the data that goes from one port's buffer on to another port, in order of arrival.
struct Turn {
  /// Round robin serves it this much at a time: a packet for each sub-link of the input.
  Volume quantum;
  /// Its place in the graph that is being built.
  std::uint32_t queue = none;
  /// This much has left it since it was last empty.
  Volume served;
};

/// A subflow of a route in the terms of rates. A *flow* is the subflow's data on one port, reached one way.
/// The flows of a leg form a tree, which branches where the route spreads over several paths.
struct SubflowPlan {
  struct Flow {
    Port* port = nullptr;
    /// The first flow of a leg has neither.
    Turn* turn = nullptr;
    std::uint32_t parent = none;
    /// Of the subflow's bytes.
    double share = 0;
    bool ends_leg = true;
  };
  struct Leg {
    /// Its flows, each after its parent.
    std::vector<Flow> flows;
    /// Every leg of a tier feeds every leg of the next, through a junction.
    std::size_t tier = 0;
    Volume packet;
  };
  struct Junction {
    /// It holds this much outside the credit of its inputs; a memory holds anything.
    Volume room;
    /// It asks for its data, so its senders stay within `room` of its output and fill no buffer.
    bool pulls = false;
    /// It gathers this much before the first of its larger packets can leave.
    Volume gathering;
  };

  std::vector<Leg> legs;
  /// Each follows the tier of the same number.
  std::vector<Junction> junctions;
  double share = 0;
  /// A plan for a class of like streams stands for this many subflows.
  double copies = 0;
  /// The last byte takes this long over idle links: their latency, and packets gathered on the way.
  Seconds latency;
};

struct FlowPlan {
  std::vector<SubflowPlan> subflows;
  /// Bytes are dealt to the subflows in packets of this size.
  Bytes unit;
  /// Each once.
  std::vector<Wire*> wires;
  /// With ample buffers and no other traffic.
  Rate rate;
  Seconds longest_round_trip;
};

/// Makes the wires, turns and plans of a rate network, and owns the first two.
class Planner {
 public:
  Planner(const Platform& platform, const Bundles& bundles) : platform_(platform), bundles_(bundles) {}

  /// Returns a route's plan on wires that are one bundle each.
  const FlowPlan& plan_of(const Route& route);

  /// Bundles that are to act as one wide wire. The number must never stand for other bundles. Under a duplex
  /// limit, the other directions of a class must form a class too.
  struct ChannelClass {
    std::size_t number = 0;
    const std::vector<ChannelId>* channels = nullptr;
  };
  /// Returns one plan for each set of like routes, on wires that are a class of bundles each.
  std::vector<FlowPlan> plans_of(const std::vector<std::vector<const Route*>>& like_routes,
                                 const std::function<ChannelClass(ChannelId)>& class_of);

  Wire& wire_of(ChannelId id);
  std::deque<Wire>& wires() { return wires_; }

 private:
  using PortOf = std::function<Port*(const Hop&)>;
  using TurnOf = std::function<Turn*(const Hop& before, const Hop& here)>;

  Volume quantum_of(const Hop& input, const Hop& output) const;
  FlowPlan plan(const Route& route, double copies, const PortOf& port_of, const TurnOf& turn_of) const;

  const Platform& platform_;
  const Bundles& bundles_;
  std::deque<Wire> wires_;
  std::unordered_map<ChannelId, Wire*> by_channel_;
  std::unordered_map<std::size_t, Wire*> by_class_;
  /// By a hash of the turns between single channels that each stands for.
  std::unordered_map<std::uint64_t, Turn> turns_;
  std::unordered_map<const Route*, FlowPlan> plans_;
};

}  // namespace icsim::rate
