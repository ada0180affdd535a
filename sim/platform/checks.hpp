#pragma once

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Rejects a platform that could not be built or used: too many links on a device, or a GPU cut off.
void check_wiring(const Platform& platform);

}  // namespace icsim
