#pragma once

#include <functional>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

/// Fills in what a curve's file did not say, from `given` and then from the platform, and notes what it
/// assumed. What is in `given` wins over the file. A curve that still lacks its operation or ranks is bad
/// input.
void complete(Curve& curve, const Curve& given, const Node& platform);

struct Predictor {
  /// The platform must be resolved.
  Node platform;
  Fidelity fidelity = Fidelity::packet;
  std::size_t workers = 1;

  /// Simulates each point of a complete curve.
  Comparison compare(const Curve& curve) const;
};

/// Gives the pairs in a test of copies or latencies that are slower than the platform's layout explains, the
/// slowest first.
std::vector<SlowPair> slow_pairs(const Comparison& comparison);

/// Says whether a difference lies with the machine or with its description.
void diagnose(Comparison& comparison);

}  // namespace icsim
