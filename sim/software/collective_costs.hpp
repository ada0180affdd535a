#pragma once

#include <vector>

#include "icsim/core/units.hpp"
#include "icsim/software/chain_summary.hpp"
#include "icsim/software/choices.hpp"

namespace icsim {

/// A Kernel models the costs that a collective pays once, apart from its transfers. For NCCL,
///
///     opening = Costs::kernel + staged / copy_rate
///     time    = max(opening + the time of the chains, launches x Costs::launch)
///
/// Sends add `send_setup`, and other transports have their own fixed cost or rate. For example, a kernel of
/// 3.87 µs that stages 1.40 MB at 17.2 GB/s opens in 85 µs. The model omits any overlap with the next
/// collective.
struct Kernel {
  Transport transport = Transport::simple;
  bool sends = false;
  /// One host thread launches this many kernels for the collective. It launches none in a CUDA graph.
  std::size_t launches = 1;
  /// These are the α (latency plus software overhead) of a hop's path inside a domain and between domains.
  Seconds local_alpha;
  Seconds network_alpha;
  /// One NCCL channel moves `slices` slices in all. It copies `staged` bytes before its first transfer and
  /// after its last.
  double slices = 1;
  Bytes staged;
};

// Effort, WireTimes, `charge`, CollectiveCosts::items and CollectiveCosts::total price whole rounds. icsim
// itself runs streams, and compat/ defines the two functions for programs that were written against an
// earlier release.

/// An Effort is the work that a round asks of the busiest NCCL channel.
struct Effort {
  /// A chunk crosses this many hops in the round, inside a domain and between domains.
  double local_hops = 0;
  double network_hops = 0;
  /// The NCCL channel waits for those hops this many times in turn, because it has only a window of slots.
  double passes = 1;
  double slices = 0;
  /// The NCCL channel sends `moved` bytes of payload, and only copies `copied` bytes.
  Bytes moved;
  Bytes copied;
  /// It serves this many peers beyond the first, in its own domain and in others.
  double more_peers = 0;
  double more_remote_peers = 0;
  /// Sends move this much over the network to one peer.
  Bytes moved_over_network;
};

/// WireTimes says how long the network took over a round's messages.
struct WireTimes {
  Seconds elapsed;
  /// These are the times of the slowest message inside a domain and of the slowest between domains, each less
  /// its α.
  Seconds local;
  Seconds network;
};

struct Charge {
  Seconds total;
  /// This part of the total does not grow with the bytes.
  Seconds fixed;
};

/// Gives the time of a round, which is never less than the network took.
Charge charge(const Costs& costs, const Kernel& kernel, const Effort& effort, const WireTimes& wire);
/// Gives the time that a kernel takes before its first round.
Charge opening(const Costs& costs, const Kernel& kernel);
/// Gives the least time between two collectives, which cannot follow each other faster than the host launches
/// them.
Seconds launch_interval(const Costs& costs, const Kernel& kernel);

/// CollectiveCosts records what a collective's time was made of, so that other Costs can be tried without
/// running the network again.
struct CollectiveCosts {
  struct Item {
    Effort effort;
    WireTimes wire;
    std::size_t rounds = 1;
  };
  Kernel kernel;
  std::vector<Item> items;
  std::vector<ChainSummary> chains;
  /// The network took this much longer over the chains than their own pace, because streams got in each
  /// other's way.
  Seconds hindered;

  /// Gives the time with other figures, and on other links.
  Seconds time(const Costs& costs, const ChainSummary::LinkChange& local = {},
               const ChainSummary::LinkChange& remote = {}) const;
  Seconds total(const Costs& costs) const;
};

// Release 0.1.0 had this name.
using Bill = CollectiveCosts;

}  // namespace icsim
