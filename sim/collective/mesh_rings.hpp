#pragma once

#include "icsim/collective/schedule.hpp"

namespace icsim {

/// As many rings through `gpus` as their direct links can carry with no two on the same sub-link, as far as a
/// bounded search finds. Ranks are positions in `gpus`.
std::vector<Ranks> find_mesh_rings(const Platform& platform, const std::vector<DeviceId>& gpus);

}  // namespace icsim
