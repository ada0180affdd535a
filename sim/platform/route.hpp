#pragma once

#include <vector>

#include "icsim/platform/platform.hpp"

namespace icsim {

struct Hop {
  ChannelId channel = 0;
  std::size_t virtual_channel = 0;
};

struct Path {
  /// Ends with the receiver's drain, if it has one.
  std::vector<Hop> hops;
  /// The part of a message that goes this way.
  double share = 1;
  /// Wires and the devices between them.
  Seconds latency;
};

/// The equally short paths that a message is striped over.
struct Route {
  std::vector<Path> paths;
  /// Of the slowest path.
  Seconds latency;
  Seconds software_overhead;
  /// Payload rate of all paths together, with ample buffers and no other traffic.
  Rate rate;
};

/// Shares the paths out by what each can carry, and gives them their virtual channels.
Route make_route(const Platform& platform, const std::vector<std::vector<ChannelId>>& paths);

/// Deals `units` to the paths in proportion to their shares. `salt` moves the remainder around, so that
/// many small messages load all paths alike.
std::vector<std::int64_t> deal(const Route& route, std::int64_t units, std::size_t salt);

}  // namespace icsim
