#pragma once

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// The state that a NIC keeps when every endpoint of every host talks to every other.
struct ConnectionState {
  /// Of one host.
  std::size_t endpoints = 1;
  std::size_t cores = 1;
  Bytes cache;
  Seconds miss_cost;
  /// For each pair of a local and a remote endpoint, each local endpoint, and each remote host.
  Bytes pair_state;
  Bytes endpoint_state;
  Bytes host_state;
  Seconds pair_setup;
  Seconds endpoint_setup;
  Seconds host_setup;

  double bytes(std::size_t hosts) const;
  /// On one core.
  Seconds setup(std::size_t hosts) const;
  /// Whose state fits the cache; a billion at most.
  std::size_t most_hosts() const;
  /// Of messages, with every connection used alike.
  double miss_share(std::size_t hosts) const;
};

ConnectionState read_connection_state(const Node& map);

}  // namespace icsim
