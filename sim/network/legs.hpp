// This header is internal: it may change in any release.
#pragma once

#include <span>

#include "icsim/platform/route.hpp"

namespace icsim {

using HopSpan = std::span<const Hop>;

/// This is a path that has been cut into legs. A *leg* is a run of hops that carry the same packets. Between
/// two legs, a *junction* cuts the data into new packets, merges it, copies it or stores it.
struct CutPath {
  std::vector<HopSpan> legs;
  double share = 0;
};

/// Groups a route's paths into subflows. A *subflow* is a set of paths that meet at the same junctions, so
/// that a packet can take any of them. The packet and rate models both cut routes here, and therefore agree
/// on where the junctions are.
std::vector<std::vector<CutPath>> cut_into_subflows(const Platform& platform, const Route& route);

}  // namespace icsim
