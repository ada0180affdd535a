// This header is internal: it may change in any release.
#pragma once

#include <string>
#include <vector>

#include "icsim/program/limit.hpp"

namespace icsim {

/// A saving below this share of a run's time is within the error of the shortcuts, so it does not count.
inline constexpr double least_saving = 1e-3;

/// A relief doubles one resource or halves its latency, and leaves all else as it is.
struct Relief {
  Limit limit;
  /// This says in words what changes, such as "double nvlink bandwidth".
  std::string change;
  /// This argument of --set makes the change. It is empty for a figure that is part of the question, such as
  /// a start time.
  std::string set;
  /// The saving is inferred from the run's own counters, unless a run with the change has measured it.
  Seconds saving;
  /// The critical path leaves no room to save more than this.
  Seconds most;
  bool is_measured = false;

  /// Gives the weight of the relief's saving in the ranking. A faster class of links or GPUs also relieves a
  /// straggler among them, and a shorter latency also relieves a buffer, so the narrower cause counts for
  /// more. No hardware changes the fixed cost of kernels, so that cost is named only where it is well ahead.
  double weight() const {
    if (limit.kind == Limit::Kind::kernels) return 0.6;
    const bool mends_a_fault = limit.speed < 1 && !set.starts_with("platform.");
    return mends_a_fault || limit.kind == Limit::Kind::buffer ? 1.25 : 1;
  }
  /// Gives the saving as it is ranked, in a run that took `time`.
  Seconds worth(Seconds time) const {
    return is_measured && saving < time * least_saving ? Seconds() : saving * weight();
  }
};

}  // namespace icsim
