// This is what the links did in a run of any workload. Include result.hpp, which is where this is promised to
// stay.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "icsim/program/program.hpp"
#include "icsim/program/timeline.hpp"

namespace icsim {

/// Stalled time that traces back to one channel. A channel that is its own root has too small a buffer.
struct StallCause {
  std::size_t root = 0;
  Seconds time;
  /// The channel merely feeds a root that is slower than itself, and nothing competes or is held up.
  bool is_feeding = false;
};

/// Stalled time that traces back to one channel, and was suffered by the data of one task.
struct TaskStall {
  TaskId task = 0;
  std::size_t root = 0;
  Seconds time;
};

/// What one channel of the platform did. Times and peaks are those of its mean sub-link.
struct ChannelUse {
  std::size_t channel = 0;
  Bytes payload;
  Seconds busy;
  Seconds stalled;
  Bytes peak_buffered;
  Bytes peak_in_flight;
  /// Longest first.
  std::vector<StallCause> causes;
  std::vector<Span> spans;
  /// A network also tells the causes apart by task. A finished run has summed these into its `stalls`, and
  /// has none.
  std::vector<TaskStall> task_stalls;

  /// The part of the stalls that came from its own buffer.
  Seconds stalled_by_buffer() const;
  /// Gives the stalls less those of merely feeding a slower link, which are no fault and cost nothing.
  Seconds held_up() const;
};

/// A task that stalled behind congestion at a channel that it does not use.
struct Victim {
  std::string task;
  std::size_t root = 0;
  /// By its worst message.
  Seconds lost;
};

/// What one operation suffered from one root.
struct Stall {
  /// This is a place in the run's `operations`.
  std::size_t operation = 0;
  std::size_t root = 0;
  /// It is the root itself that stalls, because its buffer is too small.
  bool is_own_buffer = false;
  /// The links that stall merely feed the root, as in StallCause.
  bool is_feeding = false;
  /// This is the sum over all links, and that the part of the critical path's stalls.
  Seconds stalled;
  Seconds cost;
  /// It cost most on this link, or if it cost nothing, stalled longest there.
  std::size_t link = 0;
  /// It cost most in this task, which ran from `start` to `end`. There is none if it cost nothing.
  TaskId task = no_index;
  Seconds start;
  Seconds end;
  /// This is the place of the costliest stall of the same operation whose root is like its own.
  std::size_t like = 0;

  /// Stalls are listed by this, with the greatest first.
  std::tuple<Seconds, bool, Seconds> weight() const { return {cost, !is_feeding, stalled}; }
};

}  // namespace icsim
