#pragma once

#include "icsim/engine/shortcuts/alone.hpp"

namespace icsim {

/// Messages that share nothing with the others of their round: no channel, pool or limit on both directions.
struct Component {
  /// Positions in the round.
  std::vector<std::size_t> messages;
  /// In order of first use.
  std::vector<ChannelId> channels;
  /// Everything that decides what they do, and no name. Components with the same shape behave alike.
  std::string shape;
};

std::vector<Component> split_into_components(const Platform& platform,
                                             std::span<const RoutedMessage> messages);

/// Appends a value's bytes to a key.
template <class... Values>
void add_to_key(std::string& key, const Values&... values) {
  (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

/// Appends all of a channel and its ends that a network reads.
void add_channel_to_key(std::string& key, const Platform& platform, ChannelId id);

}  // namespace icsim
