#pragma once

#include <memory>

#include "icsim/core/clock.hpp"

namespace icsim {

/// Starts SimGrid and returns its clock. SimGrid allows one engine in a process and never rewinds, so call
/// this once, in a worker.
std::unique_ptr<Clock> start_simgrid_clock();

}  // namespace icsim
