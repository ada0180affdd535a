#pragma once

#include <queue>

#include "icsim/network/packet/lane.hpp"

namespace icsim::packet {

/// A switch's memory that all its inputs borrow from once their own credit is spent. A lane may hold an
/// equal share among the lanes that hold or want some, so that a congested one cannot take it all.
class SharedPool {
 public:
  SharedPool(Bytes size, EventQueue& event_queue) : event_queue_(event_queue), size_(size) {}

  /// From now on a lane may instead hold this many times what is free.
  void set_dynamic_threshold(std::optional<double> alpha) { alpha_ = alpha; }

  /// A refusal counts as wanting.
  bool can_lend(Lane& lane, Bytes credit, Picoseconds now);
  /// The lane has sent a packet, on this much of the pool.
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
