#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "icsim/core/units.hpp"

namespace icsim::packet {

inline constexpr Picoseconds never{std::numeric_limits<std::int64_t>::max()};

/// Something that sleeps until it can act. Packets and credits are stamped with their arrival time when
/// they are sent, so whoever wakes sees all of its instant, and waking is the only kind of event.
class Sleeper {
 public:
  /// Of those that wake at one instant, the early ones act first.
  enum class Turn : std::uint8_t { early, late };

  explicit Sleeper(Turn turn) : turn_(turn) {}
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  virtual ~Sleeper() = default;

 private:
  friend class Agenda;
  virtual void wake(Picoseconds now) = 0;
  /// Asks the cache for what `wake` will read `depth` pointers away.
  virtual void prefetch(int /*depth*/) const {}

  Picoseconds wakes_at_ = never;
  Turn turn_;
};

inline void prefetch_bytes(const void* start, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += 64)
    __builtin_prefetch(static_cast<const char*>(start) + offset);
}

/// A radix heap: an alarm lies in the bucket of the highest bit in which it differs from the present. Alarms
/// are near at hand and many share an instant, so most move once or twice, in sequential memory.
class Agenda {
 public:
  Agenda() { earliest_.fill(no_key); }

  /// Has no effect on a sleeper that wakes sooner anyway: it must then ask again.
  void wake(Sleeper& sleeper, Picoseconds time) {
    if (time >= sleeper.wakes_at_) return;
    sleeper.wakes_at_ = time;
    const std::uint64_t key = std::max(
        present_, 2 * static_cast<std::uint64_t>(time.value()) + static_cast<std::uint64_t>(sleeper.turn_));
    place({key, &sleeper});
  }

  /// Runs what is due at the next instant, if that is before `limit`. Says whether it was.
  bool run_next_before(Picoseconds limit);

  /// Pays once the sleepers no longer fit the processor's cache.
  void start_prefetching() { prefetches_ = true; }

  bool is_empty() const { return due_.empty() && filled_ == 0; }
  Picoseconds now() const { return time_of(present_); }
  std::int64_t events() const { return events_; }

 private:
  struct Alarm {
    std::uint64_t key = 0;
    Sleeper* sleeper = nullptr;
  };
  static constexpr std::uint64_t no_key = std::numeric_limits<std::uint64_t>::max();
  static Picoseconds time_of(std::uint64_t key) { return Picoseconds(static_cast<std::int64_t>(key / 2)); }

  void place(const Alarm& alarm) {
    if (alarm.key == present_) return due_.push_back(alarm.sleeper);
    const auto bucket = static_cast<std::size_t>(63 - std::countl_zero(alarm.key ^ present_));
    buckets_[bucket].push_back(alarm);
    earliest_[bucket] = std::min(earliest_[bucket], alarm.key);
    filled_ |= std::uint64_t{1} << bucket;
  }

  void prefetch_from(std::size_t first) const;

  bool prefetches_ = false;
  std::uint64_t present_ = 0;
  std::uint64_t filled_ = 0;
  std::int64_t events_ = 0;
  std::vector<Sleeper*> due_;
  std::array<std::uint64_t, 64> earliest_{};
  std::array<std::vector<Alarm>, 64> buckets_;
};

}  // namespace icsim::packet
