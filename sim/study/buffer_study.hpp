#pragma once

#include "icsim/study/grid.hpp"

namespace icsim {

/// If an axis of the sweep is a buffer size, this compares each point with min(1, buffer / BDP) and finds the
/// knees. A *knee* is the smallest buffer whose metric, by default the time, is within a tolerance of its
/// best.
void study_buffers(TrialRunner& runner, const Grid& grid, SweepResult& sweep);

}  // namespace icsim
