#pragma once

#include "icsim/study/grid.hpp"

namespace icsim {

/// If one axis is a size and another a choice, such as an algorithm or a path: finds the sizes at which the
/// fastest choice changes.
void find_crossovers(TrialRunner& runner, const Grid& grid, SweepResult& sweep);

}  // namespace icsim
