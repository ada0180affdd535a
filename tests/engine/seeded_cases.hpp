#pragma once

#include <string>

#include "support/random_platform.hpp"

// Scenarios drawn from a seed, each small enough for --exact.
namespace icsim::test {

/// Staggered flows on three hashed levels of switches.
std::string flows_on_three_levels(Dice& dice);
/// Long or short flows, some capped, on two levels that may be oversubscribed, and sometimes a fault.
std::string flows_on_two_levels(Dice& dice);
/// Staggered flows on two levels with PFC or batched credits, whose switches have this `multipath`.
std::string flows_on_ethernet(Dice& dice, const std::string& multipath);
std::string uneven_all_to_all(Dice& dice);
/// Flows through the NVLinks, PCIe and NICs of a bundled platform.
std::string flows_between_nodes(Dice& dice);
/// Collectives that overlap on a bundled platform.
std::string overlapping_collectives(Dice& dice);
/// One of NCCL's chains alone, on any buffers, and sometimes a fault.
std::string chained_collective(Dice& dice);
/// One of NCCL's chains on a fat tree whose uplinks are too few for it.
std::string oversubscribed_collective(Dice& dice);
/// A training or expert step of a small model under a real stack, and sometimes a fault.
std::string small_step(Dice& dice);

}  // namespace icsim::test
