#pragma once

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// ConnectionState models the state that a NIC keeps, and the time to set it up, when every endpoint of every
/// host talks to every other. With A endpoints on each of H hosts,
///
///     bytes      = endpoint_state x A + (pair_state x A^2 + host_state) x (H - 1)
///     setup      = endpoint_setup x A + (pair_setup x A^2 + host_setup) x (H - 1)
///     miss share = max(0, 1 - cache / bytes)
///
/// Each NIC on a route adds miss share x `miss_cost` to the route's software overhead. For example, state of
/// four times the cache adds three quarters of `miss_cost`. The model omits locality, since it takes every
/// connection to be used alike. The set-up time is only reported, and a run starts after it.
struct ConnectionState {
  /// Each host has this many endpoints, and this many cores that share the set-up.
  std::size_t endpoints = 1;
  std::size_t cores = 1;
  Bytes cache;
  Seconds miss_cost;
  /// A NIC keeps this much for each pair of a local and a remote endpoint, for each local endpoint, and for
  /// each remote host. The three times below are the matching costs of the set-up.
  Bytes pair_state;
  Bytes endpoint_state;
  Bytes host_state;
  Seconds pair_setup;
  Seconds endpoint_setup;
  Seconds host_setup;

  double bytes(std::size_t hosts) const;
  /// Gives the time that one core would need for a host's whole set-up.
  Seconds setup(std::size_t hosts) const;
  /// Gives the largest number of hosts whose state fits the cache, up to a billion.
  std::size_t most_hosts() const;
  /// Gives the share of messages whose state is not in the cache, if every connection is used alike.
  double miss_share(std::size_t hosts) const;
};

ConnectionState read_connection_state(const Node& map);

}  // namespace icsim
