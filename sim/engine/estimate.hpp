#pragma once

#include "icsim/engine/conditions.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

/// Estimates a step's time in closed form, with no network run. Each operator takes as long as the stack
/// needs for it, and each collective takes
///
///     kernel + α + the busiest rank's bytes / the route's rate
///
/// where α is the route's latency and software overhead. The step is the longest chain of tasks. The estimate
/// omits contention, stalls, faults and all but one α of a collective, so it errs on the short side.
Seconds estimate_step(const Platform& platform, Router& router, const Program& program,
                      const Conditions& conditions);

}  // namespace icsim
