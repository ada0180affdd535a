#pragma once

#include "icsim/network/packet/ports.hpp"
#include "icsim/platform/route.hpp"

namespace icsim::packet {

/// A subflow is the set of a route's paths that meet at the same junctions, so that packets can take any of
/// them. A stream's bytes are dealt to the subflows beforehand, because a junction must know how many to
/// expect.
struct Subflow {
  double share = 0;
  /// The legs are in the order of their tiers.
  std::vector<LegPlan> legs;
};

/// A RoutePlan is a route in the packet model's terms. All streams on the route share it.
struct RoutePlan {
  /// These are its subflows, under the name that release 0.1.0 gave them.
  std::vector<Subflow> strands;
  /// Bytes are dealt to the subflows in units of this size, which is the largest packet's payload.
  Bytes unit;
  /// This lists each port of the route once.
  std::vector<Port*> ports;
};

RoutePlan plan_route(const Platform& platform, const Route& route, Ports& ports);

// Release 0.1.0 had this name.
using Strand = Subflow;

}  // namespace icsim::packet
