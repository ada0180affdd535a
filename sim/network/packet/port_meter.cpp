#include "icsim/network/packet/port_meter.hpp"

#include "icsim/core/clock.hpp"

namespace icsim::packet {

PortMeter::PortMeter(ChannelId id, const Channel& channel, const TrackBudget& track_budget, Fabric& fabric)
    : timeline_(track_budget.capacity > 0
                    ? std::make_unique<PortTimeline>(track_budget, channel.count, fabric.skipped)
                    : nullptr),
      id_(id),
      covers_bdp_(channel.stall_per_round_trip() == Seconds()),
      root_(id),
      counters_(std::make_unique<Counters>(Counters{channel.count})) {}

// A buffer that covers its round trip stalls only because some packet in it waits, though not always the one
// whose credit ended the stall. The whole stall is therefore blamed downstream. In a smaller buffer, that
// packet's wait explains no more than its own length, and the port itself is the root of the rest.
void PortMeter::count_stall(Picoseconds duration, const WaitCause& holdup) {
  const std::size_t root = covers_bdp_ || holdup.root != no_index ? leading_root_ : no_index;
  if (root != downstream_root_ || task_ != stalled_task_) {
    settle_blame();
    downstream_root_ = root;
    stalled_task_ = task_;
  }
  Picoseconds passed_on;
  if (downstream_root_ != no_index) passed_on = covers_bdp_ ? duration : std::min(duration, holdup.waited);
  passed_on_ += passed_on;
  own_ += duration - passed_on;
  root_ = passed_on * 2 > duration ? downstream_root_ : id_;
  if (!timeline_) return;
  timeline_->blame(downstream_root_, passed_on);
  timeline_->blame(id_, duration - passed_on);
}

void PortMeter::blame(TaskId task, std::size_t root, Picoseconds duration) const {
  if (duration == Picoseconds()) return;
  auto& all = counters_->stalls_by_root;
  auto known = std::ranges::find(all, root, &std::pair<std::size_t, Picoseconds>::first);
  if (known == all.end()) known = all.emplace(known, root, Picoseconds());
  known->second += duration;
  counters_->since_mark[{task, root}] += duration;
}

void PortMeter::blame(std::size_t root, Picoseconds duration) const { blame(stalled_task_, root, duration); }

void PortMeter::settle_blame() {
  blame(downstream_root_, std::exchange(passed_on_, {}));
  blame(id_, std::exchange(own_, {}));
}

std::size_t PortMeter::main_root() {
  settle_blame();
  const auto& all = counters_->stalls_by_root;
  return all.empty() ? root_ : std::ranges::max(all, {}, &std::pair<std::size_t, Picoseconds>::second).first;
}

std::vector<ChannelTime> PortMeter::roots_of(TaskId task) {
  settle_blame();
  std::vector<ChannelTime> own;
  for (const Blames* blames : {&counters_->before_mark, &counters_->since_mark}) {
    for (auto each = blames->lower_bound({task, 0}); each != blames->end() && each->first.first == task;
         ++each)
      add_time(own, each->first.second, to_seconds(each->second));
  }
  if (own.empty()) own.push_back({main_root(), Seconds(1)});
  return own;
}

void PortMeter::mark(Picoseconds now) {
  settle_blame();
  counters_->mark = reading(now);
  counters_->payload_at_mark = payload_;
  for (const auto& [key, time] : counters_->since_mark) counters_->before_mark[key] += time;
  counters_->since_mark.clear();
  if (timeline_) timeline_->mark(now);
}

Span PortMeter::blame_like_since_mark(Picoseconds duration) {
  Span skipped;
  settle_blame();
  Blames recent = counters_->since_mark;
  if (recent.empty()) recent[{task_, root_}] = duration;
  Picoseconds all;
  for (const auto& [key, time] : recent) all += time;
  // Each entry takes its share of what is left, so that rounding leaves nothing over after the last.
  for (const auto& [key, time] : recent) {
    const Picoseconds share =
        time == all ? duration : Picoseconds(std::llround(duration.real() * (time / all)));
    duration -= share;
    all -= time;
    blame(key.first, key.second, share);
    if (share > Picoseconds()) skipped.blame(key.second, mean(share));
  }
  return skipped;
}

void PortMeter::skip(Picoseconds now, Picoseconds duration, const PortState& port) {
  Counters& counters = *counters_;
  const Bytes payload = std::exchange(counters.payload_to_skip, {});
  const double was_busy = (busy_ - counters.mark.busy).real();
  const double was_stalled = (stalled_until(now) - counters.mark.stalled).real();
  const double was_idle =
      std::max(0.0, ((now - counters.mark.now) * port.live).real() - was_busy - was_stalled);
  const Bytes sent = payload_ - counters.payload_at_mark;
  const double all = duration.real() * static_cast<double>(port.live);
  if (all + (counters.skipped_busy + counters.skipped_stall).real() > 8e18) fail_time_limit();
  const Picoseconds busy(std::llround(
      std::min(all, payload.real() * (sent > Bytes() ? was_busy / sent.real() : port.nominal_picoseconds))));
  // The payload gives the busy time exactly, which leaves only the split of the rest to the measurement.
  const Picoseconds stalled(
      was_stalled > 0 ? std::llround((all - busy.real()) * was_stalled / (was_stalled + was_idle)) : 0);
  Span skipped = stalled > Picoseconds() ? blame_like_since_mark(stalled) : Span();
  payload_ += payload;
  counters.skipped_busy += busy;
  counters.skipped_stall += stalled;
  if (!timeline_) return;
  skipped.split[Activity::wire] = mean(busy);
  timeline_->skip(reading(now), port.busy_ahead, duration, std::move(skipped));
}

ChannelUse PortMeter::finish() {
  settle_blame();
  ChannelUse use{.channel = id_,
                 .payload = payload_,
                 .busy = mean(busy_ + counters_->skipped_busy),
                 .stalled = mean(stalled_ + counters_->skipped_stall)};
  if (timeline_) use.spans = timeline_->finish(reading(observed_at_));
  for (const auto& [root, time] : counters_->stalls_by_root) use.causes.push_back({root, mean(time)});
  for (const auto& [key, time] : counters_->since_mark) counters_->before_mark[key] += time;
  for (const auto& [key, time] : counters_->before_mark)
    use.task_stalls.push_back({key.first, key.second, mean(time)});
  std::ranges::stable_sort(use.causes, std::greater(), &StallCause::time);
  return use;
}

}  // namespace icsim::packet
