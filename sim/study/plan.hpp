#pragma once

#include "icsim/study/plan_setup.hpp"

namespace icsim {

/// Estimates every layout on every platform of the scenario's `plan`, simulates the most promising, and ranks
/// them.
CapacityPlan plan_capacity(TrialRunner& runner);

}  // namespace icsim
