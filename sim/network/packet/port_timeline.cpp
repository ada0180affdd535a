#include "icsim/network/packet/port_timeline.hpp"

#include <algorithm>
#include <utility>

namespace icsim::packet {

/// A port with nothing to send sleeps through the end of its last packet, so the idle time is noticed only
/// afterwards.
void PortTimeline::notice_idleness(const Reading& reading) {
  if (state_ == State::sending && busy_until_ < reading.now)
    change_state(State::idle, {busy_until_, busy_, reading.stalled});
}

void PortTimeline::record(const Reading& reading, bool is_stalled, Picoseconds busy_ahead,
                          Picoseconds busy_until) {
  notice_idleness(reading);
  const State state = is_stalled ? State::stalling : busy_until > reading.now ? State::sending : State::idle;
  if (state != state_ || task_ != span_.task)
    change_state(state, {reading.now, reading.busy - busy_ahead, reading.stalled, reading.stall_root});
  span_.in_flight = std::max(span_.in_flight, std::exchange(fresh_in_flight_, Bytes()));
  span_.buffered = std::max(span_.buffered, std::exchange(fresh_buffered_, Bytes()));
  busy_ = reading.busy;
  busy_until_ = busy_until;
}

void PortTimeline::blame(std::size_t root, Picoseconds duration) {
  for (auto& [span, unblamed] : waiting_) {
    const Picoseconds share = std::min(duration, unblamed);
    if (share > Picoseconds()) span.blame(root, to_seconds(share) / sub_links_);
    unblamed -= share;
    duration -= share;
  }
  const auto open =
      std::ranges::find_if(waiting_, [](const auto& entry) { return entry.second > Picoseconds(); });
  for (auto done = waiting_.begin(); done != open; ++done) track_.add_whole(std::move(done->first));
  waiting_.erase(waiting_.begin(), open);
  if (duration == Picoseconds()) return;
  span_.blame(root, to_seconds(duration) / sub_links_);
  blamed_ += duration;
}

void PortTimeline::close(Span span, Picoseconds unblamed) {
  if (span.end <= span.start && span.split.total() == Seconds()) return;
  if (waiting_.empty() && unblamed <= Picoseconds()) return track_.add_whole(std::move(span));
  waiting_.emplace_back(std::move(span), std::max(unblamed, Picoseconds()));
}

void PortTimeline::change_state(State state, const Reading& reading) {
  const Seconds now = to_seconds(reading.now + skipped_);
  if (state_ != State::idle) {
    span_.end = now;
    span_.buffered = std::max(span_.buffered, fresh_buffered_);
    // What lies in the buffer has not been credited, though it may have been sent before the span.
    span_.in_flight = std::max(span_.in_flight, span_.buffered);
    span_.split[Activity::wire] = to_seconds(reading.busy - at_span_start_.busy) / sub_links_;
    close(span_, reading.stalled - at_span_start_.stalled - std::exchange(blamed_, {}));
    model_.in_flight = std::max(model_.in_flight, span_.in_flight);
    model_.buffered = std::max(model_.buffered, span_.buffered);
    ++model_.merged;
  }
  // Through a stall, the bytes that used up the credit stay in flight.
  span_ = {.start = now, .task = task_, .in_flight = state == State::stalling ? span_.in_flight : Bytes()};
  state_ = state;
  at_span_start_ = reading;
}

void PortTimeline::skip(const Reading& reading, Picoseconds busy_ahead, Picoseconds duration,
                        const TimeSplit& split, std::size_t stall_root) {
  skip(reading, busy_ahead, duration, Span{.split = split, .stall_root = stall_root});
}

void PortTimeline::skip(const Reading& reading, Picoseconds busy_ahead, Picoseconds duration, Span skipped) {
  const Picoseconds now = reading.now;
  const double spans =
      static_cast<double>(model_.merged) * (to_seconds(duration) / (to_seconds(now) - model_.start));
  notice_idleness(reading);
  const Bytes in_flight = span_.in_flight;
  change_state(state_, {now, reading.busy - busy_ahead, reading.stalled, reading.stall_root});
  const Seconds start = std::exchange(span_.start, to_seconds(now + skipped_ + duration));
  span_.in_flight = in_flight;
  if (skipped.split.total() == Seconds()) return;
  close({start, span_.start, skipped.split, task_, skipped.stall_root, model_.in_flight, model_.buffered,
         std::max<std::int64_t>(1, std::llround(spans)), std::move(skipped.other_roots)},
        {});
}

std::vector<Span> PortTimeline::finish(Reading reading) {
  reading.now = busy_until_;
  change_state(State::idle, reading);
  for (auto& [span, unblamed] : waiting_) {
    if (unblamed > Picoseconds()) span.blame(reading.stall_root, to_seconds(unblamed) / sub_links_);
    track_.add_whole(std::move(span));
  }
  return track_.take();
}

}  // namespace icsim::packet
