// This header is internal: it may change in any release.
#pragma once

#include "icsim/software/costs.hpp"

namespace icsim {

/// Says which of the Costs a stream pays.
enum class Transport {
  ll,
  ll128,
  simple,
  nvls,
  send,
  direct,
  tokens,
  pat,
  multimem,
  forwarded_tokens,
  one_sided_tokens
};

inline bool carries_tokens(Transport transport) {
  return transport == Transport::tokens || transport == Transport::forwarded_tokens ||
         transport == Transport::one_sided_tokens;
}

/// What the thread block that drives a stream does for each slice of it.
struct BlockWork {
  Transport transport = Transport::simple;
  /// The stream belongs to a send, and not to a collective's ring or tree.
  bool is_send = false;
  /// The block fences and signals this many times, sends this much payload, and only copies that much.
  double fences = 1;
  Bytes moved;
  Bytes copied;
  /// It serves this many peers beyond the first, in its own NVLink domain and in others.
  double more_peers = 0;
  double more_remote_peers = 0;
  /// A send has at most this much for one peer in another domain.
  Bytes to_remote_peer;
  /// The stream pays this share of a hop's latency, where two streams make one hop.
  double hops = 1;
};

/// What software makes of one slice. It decides when the slice is offered and how fast, and the network
/// decides when it arrives.
struct SliceCost {
  /// The slice sets out this long after it could, beyond its route's own software overhead.
  Seconds delay;
  /// Its sender takes at least this long over it, which is the stream's rate cap.
  Seconds sending;
  /// This part of `sending` is fences, and does not grow with the bytes.
  Seconds fixed;
  /// The link alone would let it go in this time.
  Seconds on_link;
};

/// Prices a slice. `on_link` is the time that its sender's busiest link needs for one slice of each of the
/// sender's streams, and `slowdown` is how many times as long a copy takes beside the GPU's operators.
///
///   block   = fences x slice_cost + slowdown x (moved / channel_rate + copied / copy_rate)
///   sending = (block^4 + (on_link / efficiency)^4)^(1/4)
///
/// docs/stacks.md has a worked example.
SliceCost slice_cost(const Costs& costs, const BlockWork& work, bool is_remote, Seconds on_link,
                     double slowdown = 1);

}  // namespace icsim
