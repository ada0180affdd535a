#include "icsim/core/clock.hpp"

#include <algorithm>

#include "icsim/core/error.hpp"

namespace icsim {

void Clock::at(Seconds time, std::function<void()> call) {
  if (time > max_simulated_time) fail_time_limit();
  const auto [instant, is_new] = agenda_.try_emplace(std::max(time, now_));
  instant->second.push_back(std::move(call));
  if (is_new) wake_at(instant->first);
}

std::optional<Seconds> Clock::next_instant() const {
  if (agenda_.empty()) return std::nullopt;
  return agenda_.begin()->first;
}

void Clock::run() {
  for (run_hosted_model(); !agenda_.empty(); run_hosted_model()) run_next_instant();
}

void Clock::run_hosted_model() const {
  if (run_ahead_) run_ahead_();
}

void Clock::run_next_instant() {
  const auto instant = agenda_.extract(agenda_.begin());
  now_ = instant.key();
  calls_left_ = instant.mapped().size();
  for (const auto& call : instant.mapped()) {
    --calls_left_;
    call();
  }
}

void fail_time_limit() {
  throw Error(
      ExitStatus::bad_input,
      "the run passes the limit of a million simulated seconds; check the units of sizes, rates and times");
}

}  // namespace icsim
