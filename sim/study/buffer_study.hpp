#pragma once

#include "icsim/study/grid.hpp"

namespace icsim {

/// If an axis is a buffer: compares each point with min(1, buffer / BDP), and finds the knees.
void study_buffers(TrialRunner& runner, const Grid& grid, SweepResult& sweep);

}  // namespace icsim
