// This header is internal: it may change in any release.
#pragma once

#include "icsim/software/costs.hpp"

namespace icsim {

/// A Transport is a way of passing data between GPUs. It says which of the Costs a stream pays.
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

/// BlockWork says what the thread block that drives a stream does for each *slice*, which is the part of the
/// stream that it sends at once and then signals.
struct BlockWork {
  Transport transport = Transport::simple;
  /// The stream belongs to a send, and not to a collective's ring or tree.
  bool is_send = false;
  /// The block fences and signals this many times, sends this much payload, and only copies that much.
  double fences = 1;
  Bytes moved;
  Bytes copied;
  /// The block serves this many peers beyond the first, in its own NVLink domain and in others.
  double more_peers = 0;
  double more_remote_peers = 0;
  /// A send has at most this much for one peer in another domain.
  Bytes to_remote_peer;
  /// The stream pays this share of a hop's latency, where two streams make one hop.
  double hops = 1;
};

/// A SliceCost holds the times that software sets for one slice. Software decides when the slice is offered
/// and how fast, and the network decides when it arrives.
struct SliceCost {
  /// The slice starts this long after it is ready, in addition to its route's own software overhead.
  Seconds delay;
  /// The sender takes at least this long to send the slice, which sets the stream's rate cap.
  Seconds sending;
  /// This part of `sending` is fences, and does not grow with the bytes.
  Seconds fixed;
  /// The slice would take this long if the link were the only limit.
  Seconds on_link;
};

/// Models the time that a thread block takes over a slice. `on_link` is the time that the sender's busiest
/// link needs for one slice of each of the sender's streams. `slowdown` is how many times as long a copy
/// takes while the GPU's operators run beside it.
///
///     block   = fences x slice_cost + slowdown x (moved / channel_rate + copied / copy_rate)
///     sending = (block^4 + (on_link / efficiency)^4)^(1/4)
///     delay   = hops x latency + more_peers x peer_latency        inside an NVLink domain
///     delay   = network_latency + more_remote_peers x turn        between domains
///     turn    = network_latency + moved / channel_rate
///
/// `sending` is nearly the larger of its two times, and 19 % more where they are equal. For example, a block
/// that needs 18.6 µs and a link that needs 46.3 µs give 46.6 µs. Between domains, `send_network_rate` and
/// `ll_network_rate` also cap the block. The model omits buffers and other senders, which the network
/// simulates. docs/stacks.md has the whole example.
SliceCost slice_cost(const Costs& costs, const BlockWork& work, bool is_remote, Seconds on_link,
                     double slowdown = 1);

}  // namespace icsim
