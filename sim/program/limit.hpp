#pragma once

#include "icsim/program/timeline.hpp"

namespace icsim {

/// A run's limit is the resource whose relief saves the most time. A relief doubles one resource or halves
/// one latency.
struct Limit {
  enum class Kind {
    none,
    memory_bandwidth,
    flops,
    latency,
    bandwidth,
    buffer,
    start_time,
    channels,
    kernels,
    kv_capacity,
    given_time,
    sender_rate,
    straggler,
    outage,
    recorded_kernels,
    host,
    congestion_control
  };
  Kind kind = Kind::none;
  /// This is the channel of a `bandwidth` or `buffer` limit.
  std::size_t channel = no_index;
  /// This is the GPU of a `straggler`.
  std::size_t device = no_index;
  /// An event has slowed the link or the GPU to this share of its rate.
  double speed = 1;
  /// This share of the channel's sub-links worked, on average over the run.
  double working = 1;
};

}  // namespace icsim
