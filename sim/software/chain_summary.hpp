// This header is internal: it may change in any release.
#pragma once

#include "icsim/software/chain_state.hpp"

namespace icsim {

/// What a stream's route means for one of its slices, whatever the software.
struct RouteTimes {
  bool is_remote = false;
  Seconds overhead;
  Seconds latency;
  /// Its sender's busiest link needs this long for one slice of each of the sender's streams.
  Seconds on_link;
};

/// Gives a slice's times if nothing in the network holds it up.
HopTimes unhindered_hop(const Costs& costs, const Chain::Kind& kind, const RouteTimes& route,
                        double slowdown = 1);

/// A chain with one stream for each class of like streams. Fits and calibrations work out from it how a
/// collective's time changes with the software's figures, in microseconds and with no network.
struct ChainSummary {
  Chain chain;
  /// By stream.
  std::vector<RouteTimes> routes;
  /// The collective runs it this many times in turn.
  std::size_t repeats = 1;

  /// `routes` has one entry for each stream of the whole chain.
  static ChainSummary of(const Chain& chain, std::span<const RouteTimes> routes);

  /// The links inside a domain, or those between domains, may be taken to differ from those of the run.
  struct LinkChange {
    double speed = 1;
    Seconds more_overhead;
  };
  Seconds time(const Costs& costs, const LinkChange& local, const LinkChange& remote) const;
};

}  // namespace icsim
