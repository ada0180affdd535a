#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "icsim/platform/platform.hpp"

// These functions search a whole platform. Boost.Graph stays behind this header.
namespace icsim {

inline constexpr std::size_t unreachable = std::numeric_limits<std::size_t>::max();

/// Gives, for each device, the number of links between it and the nearest of `starts`, or `unreachable`.
std::vector<std::size_t> hops_from(const Platform& platform, const std::vector<DeviceId>& starts);

/// Gives the most that can flow from `senders` to `receivers` at the links' one-way rates. The flow passes
/// only devices that `can_pass` allows.
Rate max_flow(const Platform& platform, const std::vector<DeviceId>& senders,
              const std::vector<DeviceId>& receivers, const std::function<bool(const Device&)>& can_pass);

}  // namespace icsim
