#include "icsim/network/components/stream_injector.hpp"

namespace icsim::components {

void StreamInjector::inject(const TimedStream& timed) {
  waiting_.emplace(timed.stream.tag, timed.stream);
  clock_.at(timed.start, [this, tag = timed.stream.tag] {
    if (const auto due = waiting_.extract(tag)) network_->send(due.mapped());
  });
}

std::vector<Unsent> StreamInjector::recall() {
  std::vector<Unsent> unsent = network_->recall();
  for (const auto& [tag, stream] : std::exchange(waiting_, {})) {
    unsent.push_back({tag, stream.size});
    clock_.at(clock_.now(), [this, tag = tag] { on_delivery_({tag}); });
  }
  return unsent;
}

/// Runs the next instant, and says whether anything was due.
bool SideClock::run_instant() {
  if (next_instant() != now()) run_hosted_model();
  if (!next_instant()) return false;
  run_next_instant();
  return true;
}

void SideClock::run_until(Seconds time) {
  // The hosted model runs up to the next instant, so there must be one at the limit.
  at(time, [] {});
  while (next_instant() && next_instant() <= std::max(time, now())) run_instant();
}

void SideClock::follow(const Clock& leader) {
  if (const std::optional<Seconds> limit = leader.next_instant()) at(*limit, [] {});
  while (run_instant() &&
         (!leader.next_instant() || now() < leader.next_instant() || next_instant() == now())) {
  }
}

}  // namespace icsim::components
