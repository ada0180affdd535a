// These types say what the links did in a run of any workload. Include them through result.hpp, which is the
// stable header.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "icsim/program/program.hpp"
#include "icsim/program/timeline.hpp"

namespace icsim {

/// This is stalled time that traces back to one channel, its *root*. A channel that is its own root has too
/// small a buffer.
struct StallCause {
  std::size_t root = 0;
  Seconds time;
  /// The channel merely feeds a root that is slower than itself, and nothing competes or is held up.
  bool is_feeding = false;
};

/// This is stalled time that traces back to one root, and that the data of one task suffered.
struct TaskStall {
  TaskId task = 0;
  std::size_t root = 0;
  Seconds time;
};

/// This says what one channel of the platform did. Its times and peaks are those of its mean sub-link, which
/// is one direction of one cable.
struct ChannelUse {
  std::size_t channel = 0;
  Bytes payload;
  Seconds busy;
  Seconds stalled;
  Bytes peak_buffered;
  Bytes peak_in_flight;
  /// The longest cause comes first.
  std::vector<StallCause> causes;
  std::vector<Span> spans;
  /// A network also tells the causes apart by task. A finished run has summed these into its `stalls`, and
  /// has none.
  std::vector<TaskStall> task_stalls;

  /// Gives the part of the stalls that came from the channel's own buffer.
  Seconds stalled_by_buffer() const;
  /// Gives the stalls less those of merely feeding a slower link, which are no fault and cost nothing.
  Seconds held_up() const;
};

/// A victim is a task that stalled behind congestion at a channel that it does not use.
struct Victim {
  std::string task;
  std::size_t root = 0;
  /// The task's worst message lost this much time.
  Seconds lost;
};

/// A stall sums what one operation suffered from one root.
struct Stall {
  /// This is an index into the run's `operations`.
  std::size_t operation = 0;
  std::size_t root = 0;
  /// It is the root itself that stalls, because its buffer is too small.
  bool is_own_buffer = false;
  /// The links that stall merely feed the root, as in StallCause.
  bool is_feeding = false;
  /// `stalled` is the sum over all links, and `cost` is the part of the critical path's stalls that is
  /// charged here.
  Seconds stalled;
  Seconds cost;
  /// The stall cost most on this channel. If it cost nothing, it lasted longest there.
  std::size_t link = 0;
  /// The stall cost most in this task, which ran from `start` to `end`. It is `no_index` if the stall cost
  /// nothing.
  TaskId task = no_index;
  Seconds start;
  Seconds end;
  /// This is the index of the costliest stall of the same operation whose root is like this one's.
  std::size_t like = 0;

  /// Gives the key by which stalls are listed, with the greatest first.
  std::tuple<Seconds, bool, Seconds> weight() const { return {cost, !is_feeding, stalled}; }
};

}  // namespace icsim
