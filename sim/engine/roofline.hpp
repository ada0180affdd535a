#pragma once

#include "icsim/platform/device.hpp"
#include "icsim/program/program.hpp"
#include "icsim/software/costs.hpp"

namespace icsim {

/// An operator at a GPU's peak rates. It takes the longer of the two times.
struct Roofline {
  Seconds memory;
  Seconds arithmetic;

  Seconds time() const { return std::max(memory, arithmetic); }
};

/// A GPU that lacks a rate that the operator needs is bad input.
Roofline roofline(const Compute& compute, const Device& gpu);

/// An operator as a stack runs it.
struct OperatorTime {
  /// At the rates that it reaches.
  Roofline bounds;
  Seconds fixed;
  /// That the host takes to launch it.
  Seconds least;
  bool is_real = false;

  /// With so much of the memory bandwidth and of the multiprocessors to itself.
  Seconds time(double memory_share = 1, double processor_share = 1) const;
};

/// Of the GPU at `place` in the operator's group. `costs` is null under the ideal stack.
OperatorTime operator_time(Compute compute, std::size_t place, const Device& gpu, const Costs* costs,
                           Launch launch);

/// `costs` is null under the ideal stack.
Seconds pause_time(const Pause& pause, const Costs* costs, Launch launch);

}  // namespace icsim
