#include "icsim/network/packet/agenda.hpp"

#include <span>

namespace icsim::packet {

namespace {

constexpr std::size_t prefetched_together = 16;
constexpr int prefetch_depth = 4;
/// Even a small fabric outgrows the nearest cache, so each sleeper is fetched while those before it act.
constexpr std::size_t sleepers_ahead = 2;

}  // namespace

/// One sleeper's reads each wait for the one before. Those of several, taken depth by depth, overlap.
void Agenda::prefetch_from(std::size_t first) const {
  const std::size_t end = std::min(due_.size(), first + prefetched_together);
  for (std::size_t i = first; i < end; ++i) prefetch_bytes(due_[i].sleeper, Sleeper::hot_bytes);
  for (int depth = 0; depth < prefetch_depth; ++depth) {
    for (std::size_t i = first; i < end; ++i) due_[i].sleeper->prefetch(depth);
  }
}

bool Agenda::run_next_before(Picoseconds limit) {
  if (limit <= now() || !alarms_.take_below(key_of(limit), due_)) return false;
  // Sleepers may set alarms for this very turn.
  do {
    ring();
  } while (alarms_.take_below(alarms_.present() + 1, due_));
  return true;
}

void Agenda::ring() {
  const Picoseconds time = now();
  const std::span<const Alarm> due = due_;
  for (std::size_t i = 0; i < due.size(); ++i) {
    if (!prefetches_) {
      prefetch_bytes(due[std::min(i + sleepers_ahead, due.size() - 1)].sleeper, Sleeper::hot_bytes);
    } else if (i % prefetched_together == 0) {
      prefetch_from(i);
    }
    Sleeper& sleeper = *due[i].sleeper;
    if (sleeper.wakes_at_ > time) continue;
    sleeper.wakes_at_ = never;
    ++events_;
    sleeper.wake(time);
  }
}

}  // namespace icsim::packet
