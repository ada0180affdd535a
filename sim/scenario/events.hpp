#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

/// Reads the `events` list of a scenario. A GPU may go down only if the workload `serves` requests.
Events read_events(const Node& list, const Platform& platform, bool serves = false);

}  // namespace icsim
