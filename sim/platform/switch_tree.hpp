#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// A Tree says what a switch does with the data of a group of GPUs, as in NVLS. One GPU is the group's
/// *head*. The switch merges (sums) the members' data for the head, copies the head's data to all members, or
/// does both in turn.
enum class Tree { merge_to_head, multicast_from_head, merge_then_multicast };

/// Gives a tree through each switch that reduces and has working links to all `members`. The head's own data
/// goes through the switch like the others'.
std::vector<Hops> switch_trees(const Platform& platform, Tree shape, const std::vector<DeviceId>& members,
                               DeviceId head);

}  // namespace icsim
