#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

/// Reads the `events` list of a scenario.
Events read_events(const Node& list, const Platform& platform, bool serves = false);

}  // namespace icsim
