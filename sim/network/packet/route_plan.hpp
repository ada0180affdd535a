#pragma once

#include "icsim/network/packet/ports.hpp"
#include "icsim/platform/route.hpp"

namespace icsim::packet {

/// The paths of a route that meet at the same junctions, so that packets can take any of them. A stream's
/// bytes are dealt to the strands beforehand, because a junction must know how many to expect.
struct Strand {
  double share = 0;
  /// In order of tiers.
  std::vector<LegPlan> legs;
};

/// A route in the packet model's terms, shared by all its streams.
struct RoutePlan {
  std::vector<Strand> strands;
  /// The largest packet's payload, which is what bytes are dealt in.
  Bytes unit;
  /// Each once.
  std::vector<Port*> ports;
};

RoutePlan plan_route(const Platform& platform, const Route& route, Ports& ports);

}  // namespace icsim::packet
