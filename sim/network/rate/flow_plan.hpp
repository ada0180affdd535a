// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <unordered_map>

#include "icsim/network/legs.hpp"
#include "icsim/network/rate/wire.hpp"

namespace icsim::rate {

inline constexpr std::uint32_t none = UINT32_MAX;

/// A turn is the queue of the data that goes from one port's buffer on to another port. It keeps the order of
/// arrival.
struct Turn {
  /// Round robin serves the turn this much at a time, which is a packet for each sub-link of the input.
  Volume quantum;
  /// This is the turn's position in the FlowGraph that is being built.
  std::uint32_t queue = none;
  /// This much has left the turn since it was last empty.
  Volume served;
};

/// This is a subflow of a route (see legs.hpp) in the rate model's terms. A *flow* is the subflow's data on
/// one port, reached by one way. The flows of a leg form a tree, which branches where the route spreads over
/// several paths.
struct SubflowPlan {
  struct Flow {
    Port* port = nullptr;
    /// The first flow of a leg has neither a turn nor a parent.
    Turn* turn = nullptr;
    std::uint32_t parent = none;
    /// The flow carries this share of the subflow's bytes.
    double share = 0;
    bool ends_leg = true;
  };
  struct Leg {
    /// Each flow comes after its parent.
    std::vector<Flow> flows;
    /// Every leg of a tier feeds every leg of the next, through a junction.
    std::size_t tier = 0;
    Volume packet;
  };
  struct Junction {
    /// The junction holds this much outside the credit of its inputs. A memory holds any amount.
    Volume room;
    /// The junction asks for its data, so its senders stay within `room` of its output and fill no buffer.
    bool pulls = false;
    /// The junction gathers this much before the first of its larger packets can leave.
    Volume gathering;
  };

  std::vector<Leg> legs;
  /// Junction i follows tier i.
  std::vector<Junction> junctions;
  double share = 0;
  /// A plan for a class of like streams stands for this many subflows.
  double copies = 0;
  /// The last byte takes this long over idle links. That covers their latency and the gathering of packets on
  /// the way.
  Seconds latency;
};

/// A FlowPlan is a route in the rate model's terms.
struct FlowPlan {
  std::vector<SubflowPlan> subflows;
  /// Bytes are dealt to the subflows in packets of this size.
  Bytes unit;
  /// This lists each wire of the route once.
  std::vector<Wire*> wires;
  /// The route reaches this rate with ample buffers and no other traffic.
  Rate rate;
  Seconds longest_round_trip;
};

/// Makes the wires, turns and plans of a rate network, and owns the first two.
class Planner {
 public:
  Planner(const Platform& platform, const Bundles& bundles) : platform_(platform), bundles_(bundles) {}

  /// Returns a route's plan on wires that are one bundle each.
  const FlowPlan& plan_of(const Route& route);

  /// A channel class is a set of bundles that are to act as one wide wire. Its number must never stand for
  /// other bundles. Under a duplex limit, the opposite directions of a class must form a class too.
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
  /// The key is a hash of the turns between single channels that the Turn stands for.
  std::unordered_map<std::uint64_t, Turn> turns_;
  std::unordered_map<const Route*, FlowPlan> plans_;
};

}  // namespace icsim::rate
