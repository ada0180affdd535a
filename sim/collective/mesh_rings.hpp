#pragma once

#include "icsim/collective/schedule.hpp"

namespace icsim {

/// Finds as many rings through `gpus` as their direct links can carry with no two on the same sub-link. The
/// search is bounded, so it may miss some. Ranks are positions in `gpus`.
std::vector<Ranks> find_mesh_rings(const Platform& platform, const std::vector<DeviceId>& gpus);
/// Gives one path through all of `gpus` from each of them, such that no two paths end at the same GPU and
/// every link is taken once. The result is empty unless the number of GPUs is even and every pair is joined
/// alike.
std::vector<Ranks> paths_through_full_mesh(const Platform& platform, const std::vector<DeviceId>& gpus);

}  // namespace icsim
