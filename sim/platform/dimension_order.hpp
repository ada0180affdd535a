#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// Gives the paths between two ranks of a torus under dimension-order routing, which finishes one dimension
/// before it starts the next. A path goes the short way round each ring, or the long way if the short one is
/// broken. There are no paths if some ring is broken both ways.
std::vector<Hops> dimension_order_paths(const Platform& platform, const Torus& torus, std::size_t from,
                                        std::size_t to);

}  // namespace icsim
