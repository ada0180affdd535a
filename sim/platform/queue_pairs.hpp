// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// Joins the routes of a connection's queue pairs into one route. The bytes are dealt evenly over the queue
/// pairs and all end together, so the link with the most of them sets the rate. For example, if 3 of 4 queue
/// pairs share a link, the connection reaches 4 / 3 of that link's rate.
Route join_queue_pairs(const Platform& platform, const std::vector<Route>& each);

}  // namespace icsim
