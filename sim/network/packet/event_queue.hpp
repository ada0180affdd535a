#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "icsim/core/units.hpp"
#include "icsim/network/packet/timing_wheel.hpp"

namespace icsim::packet {

inline constexpr Picoseconds never{std::numeric_limits<std::int64_t>::max()};

/// An event handler, such as a port, sleeps until it can act. Packets and credits are stamped with their
/// arrival time when they are sent, so a handler that wakes sees everything of that instant. Waking is
/// therefore the only kind of event.
class EventHandler {
 public:
  /// Among the handlers that wake at one instant, the early ones act first.
  enum class Turn : std::uint8_t { early, late };

  /// A handler should keep what it reads on waking within this many bytes of its start, which are prefetched.
  static constexpr std::size_t hot_bytes = 448;

  explicit EventHandler(Turn turn) : turn_(turn) {}
  EventHandler(const EventHandler&) = delete;
  EventHandler& operator=(const EventHandler&) = delete;
  virtual ~EventHandler() = default;

 private:
  friend class EventQueue;
  virtual void wake(Picoseconds now) = 0;
  /// Prefetches the data that `wake` will reach by following `depth` pointers.
  virtual void prefetch(int /*depth*/) const {}

  Picoseconds wakes_at_ = never;
  Turn turn_;
};

inline void prefetch_bytes(const void* start, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += 64)
    __builtin_prefetch(static_cast<const char*>(start) + offset);
}

/// The event queue drives the packet model. It wakes handlers in order of time, then of turn, and then in the
/// order in which they asked.
class EventQueue {
 public:
  /// Asks to wake the handler at `time`. This has no effect if it is due to wake sooner, so it must then ask
  /// again.
  void wake(EventHandler& handler, Picoseconds time) {
    if (time >= handler.wakes_at_) return;
    handler.wakes_at_ = time;
    const std::uint64_t key = key_of(time) + static_cast<std::uint64_t>(handler.turn_);
    alarms_.add({std::max(alarms_.present(), key), &handler});
  }

  /// Runs what is due at the next instant, if that is before `limit`. Says whether it ran anything.
  bool run_next_before(Picoseconds limit);

  /// Turns on deep prefetching, which pays off once the handlers no longer fit the processor's cache.
  void start_prefetching() { prefetches_ = true; }

  bool is_empty() const { return alarms_.empty(); }
  Picoseconds now() const { return time_of(alarms_.present()); }
  std::int64_t events() const { return events_; }

 private:
  struct Alarm {
    std::uint64_t key = 0;
    EventHandler* handler = nullptr;
  };
  static std::uint64_t key_of(Picoseconds time) { return 2 * static_cast<std::uint64_t>(time.value()); }
  static Picoseconds time_of(std::uint64_t key) { return Picoseconds(static_cast<std::int64_t>(key / 2)); }

  void ring();
  void prefetch_from(std::size_t first) const;

  bool prefetches_ = false;
  std::int64_t events_ = 0;
  /// These are the alarms whose handlers are being woken now.
  std::vector<Alarm> due_;
  TimingWheel<Alarm> alarms_;
};

// Release 0.1.0 had these names.
using Agenda = EventQueue;
using Sleeper = EventHandler;

}  // namespace icsim::packet
