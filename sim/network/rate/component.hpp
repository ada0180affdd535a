// This header is internal: it may change in any release.
#pragma once

#include <memory>

#include "icsim/network/rate/solver.hpp"

namespace icsim::rate {

/// A component is a set of streams that are joined by the wires that they share. This class integrates their
/// rates over time in steps, and the Solver gives the mean rates in each. A step of length T adds rate x T to
/// what each flow has sent.
///
/// A step is first planned, and is committed only when its time has passed, so a stream that joins can cut it
/// short. After a change, steps start at about 0.4 % of the briefest stream's life and grow fourfold. Once no
/// backlog moves, they jump to the next change. Rates that vary within a step are not resolved, and no step
/// depends on what is due later.
class Component {
 public:
  using Transits = std::vector<std::shared_ptr<Transit>>;

  Component(Transits transits, Seconds now, bool has_timeline);

  /// Solves the next step, and sets `ends` and `arrives` of the transits that end in it.
  void plan();
  /// Moves the bytes of the planned step up to `time`, which is no later than its end.
  void commit(Seconds time);
  /// Marks the transits that have ended as retired, and returns them.
  Transits retire();
  /// Gives up the transits that are not retired, to be made into components anew.
  Transits disband();

  Seconds now() const { return now_; }
  Seconds step_end() const { return step_end_; }
  const Transits& transits() const { return transits_; }
  /// Says whether so many transits have retired that the rest should be regrouped.
  bool is_sparse() const {
    return static_cast<double>(retired_) * std::max(2.0, 8 / coarseness_) >
           static_cast<double>(transits_.size());
  }
  bool has_cycle() const { return graph_.has_cycle; }
  /// Says whether the backlogs *swing* in the planned step, that is, fill and empty in turn instead of
  /// settling.
  bool swings() const { return now_ < swings_until_; }
  /// Gives the number of flows that sweeps have visited since the last call.
  std::size_t take_work();

 private:
  struct Limits {
    Seconds shortest;
    /// Steps are this short only while the backlogs swing.
    Seconds finest;
    Seconds until_finish = unknown;
    Seconds until_start = unknown;
  };
  Limits limits();
  bool hides_a_change() const;
  Seconds wait_for_wires(Seconds last_end);
  void keep_order(const FlowGraph::Queue& queue, Seconds sending);
  void note_tasks() const;
  void share_stalls(Seconds duration);

  Transits transits_;
  FlowGraph graph_;
  /// A component with very many flows takes steps this many times as long.
  double coarseness_;
  Solver solver_;
  bool has_timeline_;
  /// If all the streams belong to one operation, this is its first task.
  std::optional<TaskId> leader_;
  Seconds now_;
  Seconds changed_at_;
  /// The rates are means over the length `step_`. The step ends at `step_end_`, which is sooner if all
  /// streams end first.
  Seconds step_;
  Seconds step_end_;
  bool is_steady_ = false;
  /// `failures_` counts the steps whose sweeps have not agreed. The backlogs are taken to swing until
  /// `swings_until_`.
  int failures_ = 0;
  Seconds swings_until_;
  /// The sweeps are expected to agree on steps of up to this length.
  Seconds longest_agreed_ = unknown;
  std::size_t retired_ = 0;
  std::int64_t sweeps_counted_ = 0;
};

}  // namespace icsim::rate
