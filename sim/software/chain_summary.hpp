// This header is internal: it may change in any release.
#pragma once

#include "icsim/software/chain_state.hpp"

namespace icsim {

/// RouteTimes holds the times that a stream's route sets for one slice, whatever the software.
struct RouteTimes {
  bool is_remote = false;
  Seconds overhead;
  Seconds latency;
  /// The sender's busiest link needs this long for one slice of each of the sender's streams.
  Seconds on_link;
};

/// Gives a slice's times if nothing in the network holds it up.
HopTimes unhindered_hop(const Costs& costs, const Chain::Kind& kind, const RouteTimes& route,
                        double slowdown = 1);

/// A ChainSummary is a chain reduced to one stream for each class of like streams. Fits and calibrations use
/// it to work out how a collective's time changes with the software's figures, which takes microseconds and
/// needs no network. It omits whatever the network would do to hold slices up.
struct ChainSummary {
  Chain chain;
  /// There is one entry for each stream of `chain`.
  std::vector<RouteTimes> routes;
  /// The collective runs the chain this many times in turn.
  std::size_t repeats = 1;

  /// Summarises a chain. `routes` has one entry for each stream of the whole chain.
  static ChainSummary of(const Chain& chain, std::span<const RouteTimes> routes);

  /// A LinkChange says how the links inside a domain, or those between domains, are taken to differ from
  /// those of the run.
  struct LinkChange {
    double speed = 1;
    Seconds more_overhead;
  };
  Seconds time(const Costs& costs, const LinkChange& local, const LinkChange& remote) const;
};

}  // namespace icsim
