// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/network.hpp"
#include "icsim/network/rate/flow_plan.hpp"

namespace icsim::rate {

/// A FlowState records how far one flow has come.
struct FlowState {
  Volume sent;
  /// Marks keep a backlog in the order of arrival. When the flow's turn has served `position`, the flow has
  /// sent `sent`.
  struct Mark {
    Volume position;
    Volume sent;
  };
  std::vector<Mark> marks;
  /// The flow had this rate during the last step.
  Rate rate;
  /// The *tail* is the subflow's last byte. It passes this port at this time.
  Seconds tail_passes = unknown;
};

struct SubflowState {
  const SubflowPlan* plan = nullptr;
  Volume size;
  Rate cap = unlimited;
  /// The outer index is the leg, and the inner one follows the order of the plan's flows.
  std::vector<std::vector<FlowState>> legs;
  /// The tail has left the sender, or will in the present step.
  bool is_ending = false;
};

/// A transit is a stream on its way through a rate network.
struct Transit {
  const FlowPlan* plan = nullptr;
  Seconds start;
  TaskId task = 0;
  std::size_t tag = 0;
  /// The sender has still to be told when the stream's tails have left.
  bool reports_departure = false;
  /// The stream's stalls count for this task, which is the first of its operation.
  TaskId leader = 0;
  std::vector<SubflowState> subflows;
  /// For each wire of the plan, this holds how long it had stalled at `start`. It is empty until then.
  std::vector<Seconds> stalled_before;
  /// One of the stream's tails is expected to leave a queue at this time.
  Seconds next_passage = unknown;
  /// The last tail passes its last port, and arrives, at these times.
  Seconds ends = unknown;
  Seconds arrives = unknown;
  /// The clock has been told to report the arrival and the departure at these times.
  Seconds announced = unknown;
  Seconds announced_departure = unknown;
  bool is_delivered = false;
  /// The stream has left the network, though a graph may still list it.
  bool is_retired = false;
};

}  // namespace icsim::rate
