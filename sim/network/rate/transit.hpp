// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/network.hpp"
#include "icsim/network/rate/flow_plan.hpp"

namespace icsim::rate {

/// How far one flow has come.
struct FlowState {
  Volume sent;
  /// These keep the order of a backlog: when its turn has served `position`, the flow has sent `sent`.
  struct Mark {
    Volume position;
    Volume sent;
  };
  std::vector<Mark> marks;
  /// During the last step.
  Rate rate;
  /// The *tail* is the subflow's last byte. It passes this port at this time.
  Seconds tail_passes = unknown;
};

struct SubflowState {
  const SubflowPlan* plan = nullptr;
  Volume size;
  Rate cap = unlimited;
  /// By leg, and in it as the plan's flows.
  std::vector<std::vector<FlowState>> legs;
  /// The tail has left the sender, or will in the present step.
  bool is_ending = false;
};

/// A stream on its way through a rate network.
struct Transit {
  const FlowPlan* plan = nullptr;
  Seconds start;
  TaskId task = 0;
  std::size_t tag = 0;
  /// Its sender is still to be told when its tails have left.
  bool reports_departure = false;
  /// Its stalls count for this task, which is the first of its operation.
  TaskId leader = 0;
  std::vector<SubflowState> subflows;
  /// By the plan's wires: how long each had stalled at `start`. It is empty until then.
  std::vector<Seconds> stalled_before;
  /// One of its tails is expected to leave a queue then.
  Seconds next_passage = unknown;
  /// The last tail passes its last port, and arrives, at these times.
  Seconds ends = unknown;
  Seconds arrives = unknown;
  /// The arrival and the departure that the clock has been told of.
  Seconds announced = unknown;
  Seconds announced_departure = unknown;
  bool is_delivered = false;
  /// It has left the network, though a graph may still list it.
  bool is_retired = false;
};

}  // namespace icsim::rate
