#pragma once

#include "icsim/study/grid.hpp"

namespace icsim {

/// Finds the sizes at which the fastest choice changes, if one axis of the sweep is a size and another is a
/// choice, such as an algorithm or a path.
void find_crossovers(TrialRunner& runner, const Grid& grid, SweepResult& sweep);

}  // namespace icsim
