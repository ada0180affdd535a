// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/paced_round.hpp"

namespace icsim {

/// A chain, and how far it has come.
struct ChainProgress {
  const RunContext& context;
  PacedRound& source;
  /// This has the streams' routes.
  RoundModel& round;
  /// These are the slices' unhindered times at the present pace.
  const std::vector<HopTimes>* hops = nullptr;
  ChainState state;
  /// This is summed over all streams.
  Seconds stalled;
};

/// Sends the rest of a chain through the network, slice by slice. Each slice is a capped stream that sets out
/// when ChainState lets it, so packets and rates move the same chain.
void run_chain(ChainProgress progress, RoundModel::Sending sending);

}  // namespace icsim
