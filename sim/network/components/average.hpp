// This header is internal: it may change in any release.
#pragma once

#include <span>

#include "icsim/network/components/solution.hpp"

namespace icsim::components {

/// Averages the counters of some solutions over each class of channels in `classes`, and files the means
/// under wide numbers of that `level`. One round of a pattern can then stand for other rounds in which like
/// ranks take each other's places.
Solution average_over(std::span<const PlacedSolution> parts, const Bundles& bundles, const Bundles& classes,
                      std::size_t level);

}  // namespace icsim::components
