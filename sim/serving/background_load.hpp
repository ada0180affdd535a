// This header is internal: it may change in any release.
#pragma once

#include <map>

#include "icsim/engine/run_context.hpp"

namespace icsim::serving {

/// This says that some traffic offers the share `load` of what each channel of a bundle can carry.
struct ChannelLoad {
  ChannelId channel = 0;
  double load = 0;
};

/// Models serving steps as other traffic meets them, in a network where the steps themselves are not
/// simulated. Each link gets one paced stream at the steps' mean rate:
///
///     rate = load x the link's rate,    bytes = rate x duration
///
/// This omits the steps' bursts. Traffic that lasts for several layers gets as much of the link beside a
/// background load as beside those bursts.
class BackgroundLoad {
 public:
  void send(const RunContext& context, std::span<const ChannelLoad> loads, Seconds duration, TaskId task);
  /// Takes the background load's bytes and busy time out of a result's counters, since the steps count their
  /// own.
  void deduct(const RunContext& context, std::vector<ChannelUse>& channels) const;
  ChannelUse sent_on(const RunContext& context, ChannelId channel) const;

 private:
  /// Gives a route over this one channel, or null while its link is down.
  const Route* route_over(const RunContext& context, ChannelId channel);

  /// These are keyed by channel and by the version of the links' health.
  std::map<std::pair<ChannelId, std::size_t>, Route> routes_;
  /// These are keyed by bundle, and count what each one of its channels carried.
  std::map<ChannelId, ChannelUse> sent_;
};

}  // namespace icsim::serving
