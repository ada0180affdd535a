// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/rate/solver.hpp"

namespace icsim::rate {

/// A stream ends when its *tail*, the last byte, has passed every queue on its way. A step gives only mean
/// rates, so this class estimates the moment within the step at which a tail passes each port:
///
///   from a sender   start + bytes left / the sender's rate before the step
///   from a queue    max(when the tail enters, start + bytes ahead of it / the queue's drain rate)
struct Tails {
  const FlowGraph& graph;
  const Solver& solver;
  /// These describe the step that has been solved.
  Seconds start;
  Seconds length;

  /// Works out which ports the transit's tails pass within the step, and whether it ends. `index` is its
  /// place in the graph.
  void follow(Transit& transit, std::size_t index) const;
  /// Says whether a tail of the transit that waits in a queue would leave it within the step.
  bool would_pass(const Transit& transit, std::size_t index) const;
};

/// Takes back what `follow` foresaw for the time after `now`, at which the step was cut short.
void forget_tails_after(Seconds now, Transit& transit);

}  // namespace icsim::rate
