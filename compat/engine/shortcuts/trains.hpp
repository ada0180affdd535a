#pragma once

#include "icsim/engine/shortcuts/alone.hpp"

namespace icsim {

/// The train shortcut. Hundreds of long messages that all end at different times never settle, so nothing can
/// be skipped. Small packets then move in trains of a few KiB, on links whose buffers cover their round trip.
/// Any other work is solved as it is.
Solution solve_in_trains_if_long(const SolverSetup& setup, std::span<const RoutedMessage> messages,
                                 const std::vector<ChannelId>& channels);

}  // namespace icsim
