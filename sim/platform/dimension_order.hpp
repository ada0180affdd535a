#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// The paths between two ranks of a torus that finish one dimension before the next. Each goes the short way
/// round, or the long way if that is broken. Empty if some ring is broken both ways.
std::vector<Hops> dimension_order_paths(const Platform& platform, const Torus& torus, std::size_t from,
                                        std::size_t to);

}  // namespace icsim
