#pragma once

#include "icsim/program/validation.hpp"

namespace icsim {

/// How a kind of path differs from the one that was simulated.
struct PathChange {
  double speed = 1;
  Seconds more_latency;
};

/// The time of a simulated point with other figures and paths, without running the network again. `local` is
/// the path inside a domain, or a copy's.
Seconds price(const Comparison& comparison, std::size_t point, const Costs& costs,
              const PathChange& local = {}, const PathChange& network = {});

}  // namespace icsim
