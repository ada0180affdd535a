#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "icsim/core/units.hpp"

namespace icsim {

/// Simulated time and the calls that wait for it. Calls of one instant run in the order made.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  Seconds now() const { return now_; }
  /// A time in the past means now.
  void at(Seconds time, std::function<void()> call);
  std::optional<Seconds> next_instant() const;
  /// The time of the next call that waits, which is now if one of this instant does.
  Seconds quiet_until() const { return calls_left_ > 0 ? now_ : next_instant().value_or(max_simulated_time); }
  /// Hosts a model with a queue of its own. Before time moves, `run_ahead` works through that queue up to
  /// the next instant, which its own calls to `at` may bring forward.
  void host(std::function<void()> run_ahead) { run_ahead_ = std::move(run_ahead); }
  /// Returns when nothing is left to happen.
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
