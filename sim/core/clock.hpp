#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "icsim/core/units.hpp"

namespace icsim {

/// A Clock keeps simulated time and the calls that are scheduled in it. Calls that are due at the same
/// instant run in the order in which they were scheduled.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  Seconds now() const { return now_; }
  /// Schedules a call. A time in the past means now.
  void at(Seconds time, std::function<void()> call);
  std::optional<Seconds> next_instant() const;
  /// Gives the time of the next scheduled call. That is now if calls of this instant have yet to run, and
  /// `max_simulated_time` if nothing is scheduled.
  Seconds quiet_until() const { return calls_left_ > 0 ? now_ : next_instant().value_or(max_simulated_time); }
  /// Attaches a model that has an event queue of its own. Before time moves, `run_ahead` works through that
  /// queue up to the clock's next instant, which its own calls to `at` may bring forward.
  void host(std::function<void()> run_ahead) { run_ahead_ = std::move(run_ahead); }
  /// Runs the scheduled calls, and returns when none is left.
  virtual void run();

 protected:
  /// Tells a subclass that `run_next_instant` is due once more, at this time.
  virtual void wake_at(Seconds /*time*/) {}
  void run_next_instant();
  void run_hosted_model() const;

 private:
  Seconds now_;
  std::size_t calls_left_ = 0;
  std::function<void()> run_ahead_;
  std::map<Seconds, std::vector<std::function<void()>>> agenda_;
};

[[noreturn]] void fail_time_limit();

}  // namespace icsim
