// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/paced_round.hpp"

namespace icsim {

/// This sums the stalls of a chain. A stall anywhere in it may hold up any of its streams, so each stream is
/// told of them all.
struct ChainStalls {
  Seconds total;
  /// This is the longest that one slice stalled, and where.
  ChannelTime worst{no_index};

  void add(const Delivery& slice, std::int64_t times = 1) {
    total += slice.stalled * times;
    if (slice.stalled > worst.time) worst = {slice.stalled_link, slice.stalled};
  }
  Delivery told_to(Delivery stream) const {
    stream.stalled = total;
    stream.stalled_link = worst.channel;
    return stream;
  }
};

/// This holds a chain and says how far it has come.
struct ChainProgress {
  const RunContext& context;
  PacedRound& source;
  /// The round supplies the streams' routes.
  RoundModel& round;
  /// These are the slices' unhindered times at the present pace.
  const std::vector<HopTimes>* hops = nullptr;
  ChainState state;
  /// This is summed over all streams.
  ChainStalls stalls;
};

/// Sends the rest of a chain through the network, slice by slice. Each slice is a capped stream that sets out
/// when ChainState lets it, so packets and rates move the same chain.
void run_chain(ChainProgress progress, RoundModel::Sending sending);

}  // namespace icsim
