#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "icsim/platform/platform.hpp"

// Searches over a whole platform. Boost.Graph stays behind this header.
namespace icsim {

inline constexpr std::size_t unreachable = std::numeric_limits<std::size_t>::max();

/// For each device, the links between it and the nearest of `starts`.
std::vector<std::size_t> hops_from(const Platform& platform, const std::vector<DeviceId>& starts);

/// The most that can flow from `senders` to `receivers` at the links' one-way rates, passing only devices
/// that `can_pass` allows.
Rate max_flow(const Platform& platform, const std::vector<DeviceId>& senders,
              const std::vector<DeviceId>& receivers, const std::function<bool(const Device&)>& can_pass);

}  // namespace icsim
