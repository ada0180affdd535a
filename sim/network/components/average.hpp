// This header is internal: it may change in any release.
#pragma once

#include <span>

#include "icsim/network/components/solution.hpp"

namespace icsim::components {

/// Gives the counters of some solutions as their means over each of `classes`, under wide numbers of that
/// `level`. One round of a pattern then stands for others in which like ranks take each other's places.
Solution average_over(std::span<const PlacedSolution> parts, const Bundles& bundles, const Bundles& classes,
                      std::size_t level);

}  // namespace icsim::components
