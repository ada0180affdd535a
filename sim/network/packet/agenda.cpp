#include "icsim/network/packet/agenda.hpp"

namespace icsim::packet {

namespace {

constexpr std::size_t prefetched_together = 16;
constexpr int prefetch_depth = 5;

}  // namespace

/// One sleeper's reads each wait for the one before. Those of several, taken depth by depth, overlap.
void Agenda::prefetch_from(std::size_t first) const {
  const std::size_t end = std::min(due_.size(), first + prefetched_together);
  for (std::size_t i = first; i < end; ++i) __builtin_prefetch(due_[i]);
  for (int depth = 0; depth < prefetch_depth; ++depth) {
    for (std::size_t i = first; i < end; ++i) due_[i]->prefetch(depth);
  }
}

bool Agenda::run_next_before(Picoseconds limit) {
  if (due_.empty()) {
    if (filled_ == 0) return false;
    const auto lowest = static_cast<std::size_t>(std::countr_zero(filled_));
    if (time_of(earliest_[lowest]) >= limit) return false;
    present_ = earliest_[lowest];
    earliest_[lowest] = no_key;
    filled_ &= filled_ - 1;
    for (const Alarm& alarm : buckets_[lowest]) place(alarm);
    buckets_[lowest].clear();
  }
  const Picoseconds time = now();
  if (time >= limit) return false;
  // By index: a sleeper may add to the list.
  for (std::size_t i = 0; i < due_.size(); ++i) {
    if (prefetches_ && i % prefetched_together == 0) prefetch_from(i);
    Sleeper& sleeper = *due_[i];
    if (sleeper.wakes_at_ > time) continue;
    sleeper.wakes_at_ = never;
    ++events_;
    sleeper.wake(time);
  }
  due_.clear();
  return true;
}

}  // namespace icsim::packet
