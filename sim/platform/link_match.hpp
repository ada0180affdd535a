// This header is internal: it may change in any release.
#pragma once

#include <span>
#include <unordered_map>

#include "icsim/platform/platform.hpp"

namespace icsim {

using ChannelMap = std::unordered_map<ChannelId, ChannelId>;

/// Maps the channels `used` by the GPUs `from` to the channels that play the same part for the GPUs `to`, so
/// that what was simulated on the first GPUs also holds on the others. For example, gpu0's link to a switch
/// matches gpu8's link to the same switch of the next node. It gives nothing unless all those GPUs and links
/// are alike and wired alike, and no switch on the way hashes.
std::optional<ChannelMap> match_links(const Platform& platform, std::span<const DeviceId> from,
                                      std::span<const DeviceId> to, std::span<const ChannelId> used);

/// Gives the indices in `gpus` of the GPUs that are the fewest hops from either end of a channel.
std::vector<std::size_t> nearest_among(const Platform& platform, ChannelId channel,
                                       std::span<const DeviceId> gpus);

}  // namespace icsim
