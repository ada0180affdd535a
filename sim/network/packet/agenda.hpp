#pragma once

#include <cstdint>
#include <limits>
#include <queue>
#include <vector>

#include "icsim/core/units.hpp"

namespace icsim::packet {

inline constexpr Picoseconds never{std::numeric_limits<std::int64_t>::max()};

/// Something that sleeps until it can act. Packets and credits are stamped with their arrival time when
/// they are sent, so whoever wakes sees all of its instant, and waking is the only kind of event.
class Sleeper {
 public:
  /// Sleepers that wake at one instant act in this order.
  explicit Sleeper(std::size_t order) : order_(order) {}
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  virtual ~Sleeper() = default;

 private:
  friend class Agenda;
  virtual void wake(Picoseconds now) = 0;

  Picoseconds wakes_at_ = never;
  std::size_t order_;
};

class Agenda {
 public:
  /// Has no effect on a sleeper that wakes sooner anyway: it must then ask again.
  void wake(Sleeper& sleeper, Picoseconds time) {
    if (time >= sleeper.wakes_at_) return;
    sleeper.wakes_at_ = time;
    alarms_.push({time, sleeper.order_, &sleeper});
  }

  Picoseconds next_time() const { return alarms_.empty() ? never : alarms_.top().time; }

  void run_next() {
    const Alarm alarm = alarms_.top();
    alarms_.pop();
    if (alarm.sleeper->wakes_at_ != alarm.time) return;
    alarm.sleeper->wakes_at_ = never;
    now_ = alarm.time;
    ++events_;
    alarm.sleeper->wake(now_);
  }

  Picoseconds now() const { return now_; }
  std::int64_t events() const { return events_; }

 private:
  struct Alarm {
    Picoseconds time;
    std::size_t order = 0;
    Sleeper* sleeper = nullptr;

    bool operator>(const Alarm& other) const {
      return time != other.time ? time > other.time : order > other.order;
    }
  };

  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms_;
  Picoseconds now_;
  std::int64_t events_ = 0;
};

}  // namespace icsim::packet
