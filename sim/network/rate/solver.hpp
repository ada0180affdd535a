// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/rate/flow_graph.hpp"

namespace icsim::rate {

/// Finds the mean rates over one step of length T, in a lossless network with round-robin outputs. It models
/// backlogs, backpressure, ganged links and junctions. It omits single packets, and so the random waits that
/// they cause each other, and it takes every switch for one with a queue for each output.
///
/// A queue q starts the step with backlog b, gets new data at rate a, and has the round-robin weight w.
///
///   demand       d = b / T + a
///   service      s = min(d, w L), with the port's level L such that its queues sum to X
///   port's rate  X = min(capacity, allowance, sum of d)
///   allowance    the largest X for which   X R + sum over exits of max(0, b + T (f X - g))  <=  W
///
/// The last line is the credit loop: the window W must hold what is in flight during the round trip R, and
/// what is left waiting at the end of the step. An exit is a queue at the next device; it gets the fraction f
/// of the port's data, and its grant g = w L is what it would be served if it never ran empty. A port stalls
/// while its allowance is what limits it, and the exit with the largest backlog leads to the stall's root.
///
/// The equations are implicit, so a step of any length is stable: a short one follows the buffers as they
/// fill, and a long one gives the steady state. A forward sweep works out the first three lines from the
/// senders to the receivers, a backward sweep the last one, and the two alternate until they agree.
/// docs/performance.md has a worked example.
class Solver {
 public:
  /// The solver gives up on a step after `most_sweeps` sweeps.
  Solver(FlowGraph& graph, int most_sweeps) : graph_(graph), most_sweeps_(most_sweeps) {}

  /// Leaves the rates in the graph, and says whether the sweeps came to agree.
  /// Unless `senders_run_out`, a sender that has data is taken to have enough. A step that ends just before
  /// it would run out at its old rate could otherwise not show that it can go faster.
  bool solve(Seconds now, Seconds step, bool senders_run_out);
  /// Sets the state of every wire from the last solution.
  void describe_wires() const;
  /// Says whether no backlog changes, so that the rates hold until a stream starts or ends.
  bool is_steady() const;
  /// Gives the rate at which a queue's backlog really leaves, even if it runs empty within the step.
  Rate drain_rate(const FlowGraph::Queue& queue) const;
  std::int64_t sweeps() const { return sweeps_; }

 private:
  /// An exit's backlog at the end of the step is max(0, base + slope X).
  struct Term {
    Volume base;
    Seconds slope;
    std::uint32_t queue = none;
  };

  void read_backlogs(Seconds now, bool senders_run_out);
  void sweep_forward(bool visits_all);
  void gather(FlowGraph::Queue& queue);
  void gather_leg(FlowGraph::Queue& queue);
  const FlowGraph::Source& source_of(const FlowGraph::Queue& queue) const {
    return graph_.sources[&queue - graph_.queues.data()];
  }
  void serve(FlowGraph::Queue& queue, Rate level);
  Rate level_of(const FlowGraph::Node& node, Rate total) const;
  void share_wires();
  bool sweep_backward(double damping);
  Rate allowance_of(FlowGraph::Node& node);
  void set_grants(const FlowGraph::Node& node);
  void find_reach(FlowGraph::Junction& junction);
  double waiting_share(const FlowGraph::Node& node) const;

  FlowGraph& graph_;
  int most_sweeps_;
  Seconds step_;
  std::vector<Term> terms_;
  std::int64_t sweeps_ = 0;
};

}  // namespace icsim::rate
