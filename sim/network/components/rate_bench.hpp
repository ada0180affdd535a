// This header is internal: it may change in any release.
#pragma once

#include <optional>
#include <span>

#include "icsim/network/components/budget.hpp"
#include "icsim/network/components/footprints.hpp"
#include "icsim/network/components/solution.hpp"

namespace icsim::components {

/// Solves one component alone as rates, on a clock of its own. If its streams fall into few classes, it
/// solves their Quotient instead. Each stream's tag must be its position in `streams`. The result is empty if
/// they could deadlock.
std::optional<Solution> solve_by_rates(Footprints& footprints, Budget& budget,
                                       std::span<const TimedStream> streams, bool has_timeline);

}  // namespace icsim::components
