#include "icsim/network/packet/event_queue.hpp"

#include <span>

namespace icsim::packet {

namespace {

constexpr std::size_t prefetched_together = 16;
constexpr int prefetch_depth = 4;
/// Even a small fabric outgrows the nearest cache, so each handler is fetched while those before it act.
constexpr std::size_t handlers_ahead = 2;

}  // namespace

/// Prefetches for several handlers at once. Each of one handler's reads must wait for the one before, but the
/// reads of several handlers overlap if they are taken depth by depth.
void EventQueue::prefetch_from(std::size_t first) const {
  const std::size_t end = std::min(due_.size(), first + prefetched_together);
  for (std::size_t i = first; i < end; ++i) prefetch_bytes(due_[i].handler, EventHandler::hot_bytes);
  for (int depth = 0; depth < prefetch_depth; ++depth) {
    for (std::size_t i = first; i < end; ++i) due_[i].handler->prefetch(depth);
  }
}

bool EventQueue::run_next_before(Picoseconds limit) {
  if (limit <= now() || !alarms_.take_below(key_of(limit), due_)) return false;
  // Handlers may set alarms for this very turn.
  do {
    ring();
  } while (alarms_.take_below(alarms_.present() + 1, due_));
  return true;
}

void EventQueue::ring() {
  const Picoseconds time = now();
  const std::span<const Alarm> due = due_;
  for (std::size_t i = 0; i < due.size(); ++i) {
    if (!prefetches_) {
      prefetch_bytes(due[std::min(i + handlers_ahead, due.size() - 1)].handler, EventHandler::hot_bytes);
    } else if (i % prefetched_together == 0) {
      prefetch_from(i);
    }
    EventHandler& handler = *due[i].handler;
    if (handler.wakes_at_ > time) continue;
    handler.wakes_at_ = never;
    ++events_;
    handler.wake(time);
  }
}

}  // namespace icsim::packet
