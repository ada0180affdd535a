// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// Gives the route of a connection whose bytes are dealt evenly over its queue pairs, from the route of each.
/// All end together, so the link with the most of them sets the rate: 3 of 4 on one link leave 4 / 3 of its
/// rate.
Route join_queue_pairs(const Platform& platform, const std::vector<Route>& each);

}  // namespace icsim
