#pragma once

#include <queue>

#include "icsim/network/packet/lane.hpp"

namespace icsim::packet {

/// This class models a switch's shared memory, which all its inputs borrow from once their own credit is
/// spent. A lane may hold an equal share among the lanes that hold or want some, so that a congested lane
/// cannot take it all. It may borrow if the pool has room for the packet and
///
///   held < size / such lanes        by default
///   held < alpha x (size - lent)    with a dynamic threshold
///
/// For example, four congested lanes each get a quarter of the pool. The model omits the messages by which a
/// sender would ask for a loan, so a sender sees the pool's state at once.
class SharedPool {
 public:
  SharedPool(Bytes size, EventQueue& event_queue) : event_queue_(event_queue), size_(size) {}

  /// Sets the dynamic threshold. With one, a lane may hold `alpha` times the free bytes instead of an equal
  /// share.
  void set_dynamic_threshold(std::optional<double> alpha) { alpha_ = alpha; }

  /// Says whether the lane may borrow this much now. A lane that is refused counts as wanting some of the
  /// pool.
  bool can_lend(Lane& lane, Bytes credit, Picoseconds now);
  /// Notes that the lane has sent a packet, for which it borrowed this much.
  void lend(Lane& lane, Bytes credit) { update(lane, credit, false); }
  void send_back(Lane& lane, Bytes credit, Picoseconds arrives, const WaitCause& holdup);
  /// Wakes `handler` when credit next comes back.
  void wake_on_return(EventHandler& handler);
  void collect(Picoseconds now);

 private:
  struct Return {
    Picoseconds arrives;
    Lane* lane;
    Bytes credit;
    WaitCause holdup;

    bool operator<(const Return& other) const { return arrives > other.arrives; }
  };

  void update(Lane& lane, Bytes change, bool wants);

  EventQueue& event_queue_;
  Bytes size_;
  std::optional<double> alpha_;
  Bytes lent_;
  std::size_t users_ = 0;
  std::priority_queue<Return> returns_;
  std::vector<EventHandler*> waiting_;
};

}  // namespace icsim::packet
