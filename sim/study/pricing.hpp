#pragma once

#include "icsim/program/validation.hpp"

namespace icsim {

/// A PathChange says how a kind of path differs from the one that was simulated.
struct PathChange {
  double speed = 1;
  Seconds more_latency;
};

/// *Prices* a simulated point: gives its time with other figures and paths, without running the network
/// again. `local` is the path inside an NVLink domain, or that of a copy. Under the `ideal` stack, a
/// collective takes
///
///   latency + rounds x more_latency + moving / speed
///
/// where `moving` is the simulated time on the wire. So twice the speed turns 10 + 80 µs into 10 + 40 µs.
/// Pricing omits any change in NCCL's choice of algorithm and protocol.
Seconds price(const Comparison& comparison, std::size_t point, const Costs& costs,
              const PathChange& local = {}, const PathChange& network = {});

}  // namespace icsim
