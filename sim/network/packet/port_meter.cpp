#include "icsim/network/packet/port_meter.hpp"

namespace icsim::packet {

PortMeter::PortMeter(ChannelId id, const Channel& channel, const TrackBudget& track_budget)
    : id_(id),
      count_(channel.count),
      covers_bdp_(channel.stall_per_round_trip() == Seconds()),
      root_(id),
      track_(track_budget) {}

void PortMeter::observe(Picoseconds now, std::size_t stalled_sub_links, Picoseconds busy_ahead,
                        Picoseconds busy_until) {
  stalled_ = stalled_until(now);
  if (stalled_sub_links_ > 0) last_stall_end_ = now;
  observed_at_ = now;
  stalled_sub_links_ = stalled_sub_links;
  if (track_.is_recording()) record(now, busy_ - busy_ahead, busy_until);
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
  for (auto& [known, total] : stalls_by_root_) {
    if (known != root) continue;
    total += duration;
    return;
  }
  stalls_by_root_.emplace_back(root, duration);
}

std::size_t PortMeter::main_root() const {
  return stalls_by_root_.empty()
             ? root_
             : std::ranges::max(stalls_by_root_, {}, &std::pair<std::size_t, Picoseconds>::second).first;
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
    span_.end = to_seconds(now);
    span_.buffered = std::max(span_.buffered, fresh_buffered_);
    span_.split[Activity::wire] = mean(busy_done - busy_before_span_);
    span_.split[Activity::stall] = mean(stalled_ - stalled_before_span_);
    if (state_ == State::stalling) span_.stall_root = root_;
    track_.add(span_);
  }
  // Through a stall, the bytes that used up the credit stay in flight.
  span_ = {.start = to_seconds(now),
           .task = task_,
           .in_flight = state == State::stalling ? span_.in_flight : Bytes()};
  state_ = state;
  busy_before_span_ = busy_done;
  stalled_before_span_ = stalled_;
}

ChannelUse PortMeter::finish() {
  change_state(State::idle, busy_until_, busy_);
  ChannelUse use{.channel = id_,
                 .payload = payload_,
                 .busy = mean(busy_),
                 .stalled = mean(stalled_),
                 .spans = track_.take()};
  for (const auto& [root, total] : stalls_by_root_) use.causes.push_back({root, mean(total)});
  std::ranges::stable_sort(use.causes, std::greater(), &StallCause::time);
  return use;
}

}  // namespace icsim::packet
