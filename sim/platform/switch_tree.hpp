#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// What a switch does with a stream of a group of GPUs, one of which is its head.
enum class Tree { merge_to_head, multicast_from_head, merge_then_multicast };

/// A tree through each switch that reduces and has working links to all `members`. The head's own data goes
/// through the switch like the others'.
std::vector<Hops> switch_trees(const Platform& platform, Tree shape, const std::vector<DeviceId>& members,
                               DeviceId head);

}  // namespace icsim
