#pragma once

#include <vector>

#include "icsim/core/units.hpp"
#include "icsim/software/chain_summary.hpp"
#include "icsim/software/choices.hpp"

namespace icsim {

/// What a collective's kernel does once.
struct Kernel {
  Transport transport = Transport::simple;
  bool sends = false;
  /// That one host thread makes for it; none in a graph.
  std::size_t launches = 1;
  /// Of a hop's path.
  Seconds local_alpha;
  Seconds network_alpha;
  /// By one channel: all its slices, and what it copies before its first transfer and after its last.
  double slices = 1;
  Bytes staged;
};

// Effort, WireTimes, `charge`, CollectiveCosts::items and CollectiveCosts::total price whole rounds. icsim
// itself runs streams, and compat/ defines the two functions for programs that were written against an
// earlier release.

/// What a round asks of the busiest channel.
struct Effort {
  /// That a chunk crosses in the round.
  double local_hops = 0;
  double network_hops = 0;
  /// How many times in turn the slot window makes the channel wait for those hops.
  double passes = 1;
  double slices = 0;
  /// Payload that it sends, and that it only copies.
  Bytes moved;
  Bytes copied;
  /// Beyond the first.
  double more_peers = 0;
  double more_remote_peers = 0;
  /// By sends, to one peer.
  Bytes moved_over_network;
};

/// What the network did with a round's messages.
struct WireTimes {
  Seconds elapsed;
  /// Of the slowest message inside a domain and between domains, less its α.
  Seconds local;
  Seconds network;
};

struct Charge {
  Seconds total;
  /// The part of it that does not grow with the bytes.
  Seconds fixed;
};

/// The time of a round: no less than the network took.
Charge charge(const Costs& costs, const Kernel& kernel, const Effort& effort, const WireTimes& wire);
/// Before the first round.
Charge opening(const Costs& costs, const Kernel& kernel);
/// Collectives cannot follow each other faster than the host launches them.
Seconds launch_interval(const Costs& costs, const Kernel& kernel);

/// What a collective's time was made of. With it, other Costs can be tried without running the network again.
struct CollectiveCosts {
  struct Item {
    Effort effort;
    WireTimes wire;
    std::size_t rounds = 1;
  };
  Kernel kernel;
  std::vector<Item> items;
  std::vector<ChainSummary> chains;
  /// The network took this much longer over them than their own pace, where streams got in each other's way.
  Seconds hindered;

  /// Gives the time with other figures, and on other links.
  Seconds time(const Costs& costs, const ChainSummary::LinkChange& local = {},
               const ChainSummary::LinkChange& remote = {}) const;
  Seconds total(const Costs& costs) const;
};

// Release 0.1.0 had this name.
using Bill = CollectiveCosts;

}  // namespace icsim
