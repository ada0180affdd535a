// This header is internal: it may change in any release.
#pragma once

#include <map>

#include "icsim/engine/run_context.hpp"

namespace icsim::serving {

/// Some traffic offers this share of what each channel of a bundle can carry.
struct ChannelLoad {
  ChannelId channel = 0;
  double load = 0;
};

/// *BackgroundLoad* stands in a network for steps that are not simulated there: a paced stream on each single
/// link, at the steps' mean rate. Traffic that lasts for several layers gets as much of the link beside
/// background load as beside the steps' own bursts.
class BackgroundLoad {
 public:
  void send(const RunContext& context, std::span<const ChannelLoad> loads, Seconds duration, TaskId task);
  /// Takes its bytes out of a result's counters, since the steps count their own.
  void deduct(const RunContext& context, std::vector<ChannelUse>& channels) const;
  ChannelUse sent_on(const RunContext& context, ChannelId channel) const;

 private:
  /// Gives null while the link is down.
  const Route* route_over(const RunContext& context, ChannelId channel);

  /// These are by channel and by the version of the links' health.
  std::map<std::pair<ChannelId, std::size_t>, Route> routes_;
  /// These are by bundle, for each of its channels.
  std::map<ChannelId, ChannelUse> sent_;
};

}  // namespace icsim::serving
