#pragma once

#include "icsim/program/timeline.hpp"

namespace icsim {

/// The resource that most of the critical path waited for.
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
    sender_rate
  };
  Kind kind = Kind::none;
  /// For `bandwidth` and `buffer`.
  std::size_t channel = no_index;
};

}  // namespace icsim
