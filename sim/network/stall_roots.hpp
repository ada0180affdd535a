// This header is internal: it may change in any release.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "icsim/platform/bundles.hpp"

namespace icsim {

/// Where like channels are solved as one, a stall's root is known only as a class. A RootLocator gives each
/// of the `stalled` channels its own root among the `roots`.
using RootLocator = std::function<std::vector<ChannelId>(std::span<const ChannelId> stalled,
                                                         std::span<const ChannelId> roots)>;

/// Gives each stalled channel the nearest root downstream, searching over the stalled channels. Each channel
/// stands for its bundle.
std::vector<ChannelId> nearest_roots(const Platform& platform, const Bundles& bundles,
                                     std::span<const ChannelId> stalled, std::span<const ChannelId> roots);

}  // namespace icsim
