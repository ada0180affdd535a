// This header is internal: it may change in any release.
#pragma once

#include <functional>
#include <map>

#include "icsim/engine/reliefs.hpp"

namespace icsim {

/// A demand is the time that a channel needed for its data.
struct Demand {
  ChannelId channel = 0;
  /// A working sub-link sent for this long.
  Seconds busy;
  /// This is `busy` plus the channel's waits for the credit of its own buffer.
  Seconds total;
};

/// Gives a channel's `total` as it would be after some change.
using Easing = std::function<Seconds(const Demand&)>;

/// Models one kind of communication on the critical path as resources that work side by side. Each type of
/// link needs the time of its busiest channel, and the senders need the time of their own pace. The whole
/// takes
///
///   T = (sum of each resource's time ^ 4) ^ (1 / 4),
///
/// which lies between the longest, as in a perfect pipeline, and the sum, as in separate phases. A change
/// that gives T' saves the share 1 - T' / T of the time in which data moved. So doubling the only resource
/// saves a half, and doubling one of two equal resources saves 15 %.
struct CriticalTraffic {
  TimeSplit split;
  /// Data moved for this long, which leaves out start-up and outages.
  Seconds moving;
  /// The senders' rate caps or the NCCL channels alone would need this long.
  Seconds by_senders;
  /// This share of the time is in collectives that NCCL channels move.
  double nccl_share = 0;
  bool is_of_transfers = false;
  /// These are keyed by link type, and each list has the longest first. An endpoint's drain has the empty
  /// type.
  std::map<std::string, std::vector<Demand>> demands;

  /// Gives the saving if the channels of one type are eased, and the senders are `sender_factor` times as
  /// fast. A null `type` eases all types.
  Seconds saving(const std::string* type, const Easing& ease, double sender_factor = 1) const;
  Seconds longest_demand() const;
};

/// Gives the critical path's transfers, its collectives inside an NVLink domain, and its other collectives.
/// They are apart because they use different links at different times.
std::vector<CriticalTraffic> critical_traffic(const FinishedRun& run, Router& router);

}  // namespace icsim
