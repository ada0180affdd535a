// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/bundles.hpp"

// The packet model keeps counters for each channel. The rate model keeps them for a whole class of like
// channels, under a *wide number*. That is the id of the class's first channel, with a *level* in the bits
// from this one up. The level says which grouping of channels the class belongs to. LinkTotals shares such
// counters out to the single channels when the run ends.

namespace icsim {

inline constexpr unsigned level_shift = 40;
/// Single channels have level 0, and the bundles of a run's routes have this one.
inline constexpr std::size_t bundle_level = 1;

constexpr std::size_t wide_number(ChannelId first, std::size_t level) { return first | level << level_shift; }
constexpr std::size_t level_of(std::size_t number) { return number >> level_shift; }
constexpr ChannelId first_channel_of(std::size_t number) { return number ^ wide_number(0, level_of(number)); }

inline std::size_t number_of_bundle(const Bundles& bundles, ChannelId first) {
  return bundles.width_of(first) > 1 ? wide_number(first, bundle_level) : first;
}

}  // namespace icsim
