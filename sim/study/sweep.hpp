#pragma once

#include "icsim/study/grid.hpp"

namespace icsim {

/// Runs every point of the grid and then the searches that its axes call for. If no point runs, throws
/// the first one's error.
SweepResult run_sweep(TrialRunner& runner, const Grid& grid);

}  // namespace icsim
