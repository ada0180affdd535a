#pragma once

#include "icsim/platform/device.hpp"
#include "icsim/program/program.hpp"
#include "icsim/software/costs.hpp"

namespace icsim {

/// Models an operator by the roofline: it takes the longer of two times at a GPU's peak rates.
///
///     memory     = bytes / memory bandwidth
///     arithmetic = FLOPs / peak FLOP/s
///
/// For example, reading 100 MB at 3,350 GB/s takes 30 µs and 1 GFLOP at 989 TFLOP/s takes 1 µs, so an
/// operator with both takes 30 µs. A KV cache that has a memory of its own is read in parallel. The roofline
/// omits caches, launches and every inefficiency.
struct Roofline {
  Seconds memory;
  Seconds arithmetic;

  Seconds time() const { return std::max(memory, arithmetic); }
};

/// Gives an operator's roofline on a GPU. It rejects the input if the GPU lacks a rate that the operator
/// needs.
Roofline roofline(const Compute& compute, const Device& gpu);

/// Models an operator as a stack runs it. The ideal stack takes the roofline, and a real one takes
///
///     max(least, fixed + hypot(bounds.memory, bounds.arithmetic))
///
/// where `fixed` is the cost of the kernels and of the host's work for each sequence.
struct OperatorTime {
  /// These are the times at the rates that the operator's kernels reach.
  Roofline bounds;
  Seconds fixed;
  /// The host takes this long to launch the operator.
  Seconds least;
  bool is_real = false;

  /// Gives the time when the operator has these shares of the memory bandwidth and of the multiprocessors.
  Seconds time(double memory_share = 1, double processor_share = 1) const;
};

/// Gives an operator's time on the GPU at index `place` of its group. `costs` is null under the ideal stack.
OperatorTime operator_time(Compute compute, std::size_t place, const Device& gpu, const Costs* costs,
                           Launch launch);

/// Gives a pause's time, with the launching of its layers. `costs` is null under the ideal stack.
Seconds pause_time(const Pause& pause, const Costs* costs, Launch launch);

}  // namespace icsim
