#include "icsim/network/packet/port_meter.hpp"

#include "icsim/core/clock.hpp"

namespace icsim::packet {

PortMeter::PortMeter(ChannelId id, const Channel& channel, const TrackBudget& track_budget,
                     const Picoseconds& skipped)
    : id_(id),
      count_(channel.count),
      covers_bdp_(channel.stall_per_round_trip() == Seconds()),
      root_(id),
      track_(track_budget),
      skipped_(skipped) {}

void PortMeter::observe(Picoseconds now, std::size_t stalled_sub_links, Picoseconds busy_ahead,
                        Picoseconds busy_until) {
  stalled_ = stalled_until(now);
  if (stalled_sub_links_ > 0) last_stall_end_ = now;
  observed_at_ = now;
  stalled_sub_links_ = stalled_sub_links;
  if (!track_.is_recording()) return;
  busy_ahead_ = busy_ahead;
  record(now, busy_ - busy_ahead, busy_until);
}

void PortMeter::count_stall(Picoseconds duration, const Holdup& holdup) {
  // A buffer that covers its round trip stalls only because some packet in it waits, though not always the
  // one whose credit ended the stall. In a smaller one, that packet's wait explains no more than its length.
  if (holdup.root != no_index || !covers_bdp_) downstream_root_ = holdup.root;
  Picoseconds passed_on;
  if (downstream_root_ != no_index) passed_on = covers_bdp_ ? duration : std::min(duration, holdup.waited);
  blame(downstream_root_, passed_on);
  blame(id_, duration - passed_on);
  root_ = passed_on * 2 > duration ? downstream_root_ : id_;
}

void PortMeter::blame(std::size_t root, Picoseconds duration) {
  if (duration == Picoseconds()) return;
  for (auto& [known, total, at_mark] : stalls_by_root_) {
    if (known != root) continue;
    total += duration;
    return;
  }
  stalls_by_root_.push_back({root, duration});
}

std::size_t PortMeter::main_root() const {
  return stalls_by_root_.empty() ? root_ : std::ranges::max(stalls_by_root_, {}, &Blame::total).root;
}

void PortMeter::record(Picoseconds now, Picoseconds busy_done, Picoseconds busy_until) {
  // A port with nothing to send sleeps through the end of its last packet.
  if (state_ == State::sending && busy_until_ < now)
    change_state(State::idle, busy_until_, busy_when_observed_);
  const State state = stalled_sub_links_ > 0 ? State::stalling
                      : busy_until > now     ? State::sending
                                             : State::idle;
  if (state != state_ || task_ != span_.task) change_state(state, now, busy_done);
  span_.in_flight = std::max(span_.in_flight, std::exchange(fresh_in_flight_, Bytes()));
  span_.buffered = std::max(span_.buffered, std::exchange(fresh_buffered_, Bytes()));
  busy_until_ = busy_until;
  busy_when_observed_ = busy_;
}

void PortMeter::change_state(State state, Picoseconds now, Picoseconds busy_done) {
  if (state_ != State::idle) {
    span_.end = to_seconds(now + skipped_);
    span_.buffered = std::max(span_.buffered, fresh_buffered_);
    span_.split[Activity::wire] = mean(busy_done - busy_before_span_);
    span_.split[Activity::stall] = mean(stalled_ - stalled_before_span_);
    if (state_ == State::stalling) span_.stall_root = root_;
    track_.add(span_);
    ++mark_.spans;
    mark_.in_flight = std::max(mark_.in_flight, span_.in_flight);
    mark_.buffered = std::max(mark_.buffered, span_.buffered);
  }
  // Through a stall, the bytes that used up the credit stay in flight.
  span_ = {.start = to_seconds(now + skipped_),
           .task = task_,
           .in_flight = state == State::stalling ? span_.in_flight : Bytes()};
  state_ = state;
  busy_before_span_ = busy_done;
  stalled_before_span_ = stalled_;
}

void PortMeter::mark(Picoseconds now) {
  mark_ = {now, payload_, busy_, stalled_until(now)};
  for (Blame& blame : stalls_by_root_) blame.at_mark = blame.total;
}

/// Returns the main root.
std::size_t PortMeter::blame_like_since_mark(Picoseconds duration) {
  const auto recent = [](const Blame& blame) { return blame.total - blame.at_mark; };
  Picoseconds all;
  for (const Blame& blame : stalls_by_root_) all += recent(blame);
  const std::size_t main = all > Picoseconds() ? std::ranges::max(stalls_by_root_, {}, recent).root : root_;
  Picoseconds left = duration;
  for (Blame& blame : stalls_by_root_) {
    const Picoseconds share(
        all > Picoseconds() ? static_cast<std::int64_t>(duration.real() * (recent(blame) / all)) : 0);
    blame.total += share;
    left -= share;
  }
  blame(main, left);
  return main;
}

void PortMeter::skip(Picoseconds now, Picoseconds duration, std::size_t live,
                     double nominal_picoseconds_per_byte) {
  const Bytes payload = std::exchange(skipped_payload_, {});
  const double was_busy = (busy_ - mark_.busy).real();
  const double was_stalled = (stalled_until(now) - mark_.stalled).real();
  const double was_idle = std::max(0.0, ((now - mark_.time) * live).real() - was_busy - was_stalled);
  const double per_byte =
      payload_ > mark_.payload ? was_busy / (payload_ - mark_.payload).real() : nominal_picoseconds_per_byte;
  const double all = duration.real() * static_cast<double>(live);
  if (all > 4e18) fail_time_limit();
  const Picoseconds busy(std::llround(std::min(all, payload.real() * per_byte)));
  // The payload gives the busy time exactly, which leaves only the split of the rest to the measurement.
  const Picoseconds stalled(
      was_stalled > 0 ? std::llround((all - busy.real()) * was_stalled / (was_stalled + was_idle)) : 0);

  Span span{.start = to_seconds(now + skipped_), .end = to_seconds(now + skipped_ + duration), .task = task_};
  span.split[Activity::wire] = mean(busy);
  span.split[Activity::stall] = mean(stalled);
  if (stalled > Picoseconds()) span.stall_root = blame_like_since_mark(stalled);
  span.merged = std::max<std::int64_t>(
      1, std::llround(static_cast<double>(mark_.spans) * (duration / (now - mark_.time))));
  if (track_.is_recording()) draw_skip(now, span);
  payload_ += payload;
  for (Picoseconds* counter : {&busy_, &busy_before_span_, &busy_when_observed_}) *counter += busy;
  for (Picoseconds* counter : {&stalled_, &stalled_before_span_}) *counter += stalled;
}

/// Ends the open span before the skip, and opens it again after.
void PortMeter::draw_skip(Picoseconds now, Span span) {
  if (state_ == State::sending && busy_until_ <= now)
    change_state(State::idle, busy_until_, busy_when_observed_);
  // What was still to be sent at the last look goes on at the pace that it had.
  const double part_ahead = busy_until_ > now ? (busy_until_ - now) / (busy_until_ - observed_at_) : 0;
  const Picoseconds ahead(std::llround(busy_ahead_.real() * part_ahead));
  stalled_ = stalled_until(now);
  observed_at_ = now;
  busy_ahead_ = ahead;
  const Bytes in_flight = span_.in_flight;
  change_state(state_, now, busy_ - ahead);
  span_.start = span.end;
  span_.in_flight = in_flight;
  span.in_flight = mark_.in_flight;
  span.buffered = mark_.buffered;
  if (span.split.total() > Seconds()) track_.add(span);
}

ChannelUse PortMeter::finish() {
  change_state(State::idle, busy_until_, busy_);
  ChannelUse use{.channel = id_,
                 .payload = payload_,
                 .busy = mean(busy_),
                 .stalled = mean(stalled_),
                 .spans = track_.take()};
  for (const Blame& blame : stalls_by_root_) use.causes.push_back({blame.root, mean(blame.total)});
  std::ranges::stable_sort(use.causes, std::greater(), &StallCause::time);
  return use;
}

}  // namespace icsim::packet
