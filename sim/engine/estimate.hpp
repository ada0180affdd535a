#pragma once

#include "icsim/engine/conditions.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

/// A step's time in closed form, with no network run: each operator as the stack runs it, and each collective
/// as one α and its busiest rank's bytes on idle links. It errs on the short side.
Seconds estimate_step(const Platform& platform, Router& router, const Program& program,
                      const Conditions& conditions);

}  // namespace icsim
