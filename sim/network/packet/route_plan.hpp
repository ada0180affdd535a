#pragma once

#include "icsim/network/packet/ports.hpp"
#include "icsim/platform/route.hpp"

namespace icsim::packet {

/// The paths of a route that meet at the same junctions, so that packets can take any of them. A stream's
/// bytes are dealt to the subflows beforehand, because a junction must know how many to expect.
struct Subflow {
  double share = 0;
  /// In order of tiers.
  std::vector<LegPlan> legs;
};

/// A route in the packet model's terms, shared by all its streams.
struct RoutePlan {
  /// These are its subflows, under the name that release 0.1.0 gave them.
  std::vector<Subflow> strands;
  /// The largest packet's payload, which is what bytes are dealt in.
  Bytes unit;
  /// Each once.
  std::vector<Port*> ports;
};

RoutePlan plan_route(const Platform& platform, const Route& route, Ports& ports);

// Release 0.1.0 had this name.
using Strand = Subflow;

}  // namespace icsim::packet
