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
      books_(std::make_unique<Books>(Books{channel.count})) {}

// A buffer that covers its round trip stalls only because some packet in it waits, though not always the one
// whose credit ended the stall. In a smaller one, that packet's wait explains no more than its own length.
void PortMeter::count_stall(Picoseconds duration, const Holdup& holdup) {
  const std::size_t root = covers_bdp_ || holdup.root != no_index ? leading_root_ : no_index;
  if (root != downstream_root_) {
    blame(downstream_root_, std::exchange(passed_on_, {}));
    downstream_root_ = root;
  }
  Picoseconds passed_on;
  if (downstream_root_ != no_index) passed_on = covers_bdp_ ? duration : std::min(duration, holdup.waited);
  passed_on_ += passed_on;
  own_ += duration - passed_on;
  root_ = passed_on * 2 > duration ? downstream_root_ : id_;
}

void PortMeter::blame(std::size_t root, Picoseconds duration) const {
  if (duration == Picoseconds()) return;
  std::vector<Blame>& all = books_->stalls_by_root;
  auto known = std::ranges::find(all, root, &Blame::root);
  if (known == all.end()) known = all.insert(known, {root});
  known->total += duration;
}

void PortMeter::settle_blame() {
  blame(downstream_root_, std::exchange(passed_on_, {}));
  blame(id_, std::exchange(own_, {}));
}

std::size_t PortMeter::main_root() {
  settle_blame();
  return books_->stalls_by_root.empty() ? root_
                                        : std::ranges::max(books_->stalls_by_root, {}, &Blame::total).root;
}

void PortMeter::mark(Picoseconds now) {
  settle_blame();
  books_->mark = reading(now);
  books_->payload_at_mark = payload_;
  for (Blame& each : books_->stalls_by_root) each.at_mark = each.total;
  if (timeline_) timeline_->mark(now);
}

/// Returns the main root.
std::size_t PortMeter::blame_like_since_mark(Picoseconds duration) {
  settle_blame();
  const auto recent = [](const Blame& each) { return each.total - each.at_mark; };
  Picoseconds all;
  for (const Blame& each : books_->stalls_by_root) all += recent(each);
  const std::size_t main =
      all > Picoseconds() ? std::ranges::max(books_->stalls_by_root, {}, recent).root : root_;
  Picoseconds left = duration;
  for (Blame& each : books_->stalls_by_root) {
    const Picoseconds share(
        all > Picoseconds() ? static_cast<std::int64_t>(duration.real() * (recent(each) / all)) : 0);
    each.total += share;
    left -= share;
  }
  blame(main, left);
  return main;
}

void PortMeter::skip(Picoseconds now, Picoseconds duration, const PortState& port) {
  Books& books = *books_;
  const Bytes payload = std::exchange(books.payload_to_skip, {});
  const double was_busy = (busy_ - books.mark.busy).real();
  const double was_stalled = (stalled_until(now) - books.mark.stalled).real();
  const double was_idle = std::max(0.0, ((now - books.mark.now) * port.live).real() - was_busy - was_stalled);
  const Bytes sent = payload_ - books.payload_at_mark;
  const double all = duration.real() * static_cast<double>(port.live);
  if (all + (books.skipped_busy + books.skipped_stall).real() > 8e18) fail_time_limit();
  const Picoseconds busy(std::llround(
      std::min(all, payload.real() * (sent > Bytes() ? was_busy / sent.real() : port.nominal_picoseconds))));
  // The payload gives the busy time exactly, which leaves only the split of the rest to the measurement.
  const Picoseconds stalled(
      was_stalled > 0 ? std::llround((all - busy.real()) * was_stalled / (was_stalled + was_idle)) : 0);
  const std::size_t root = stalled > Picoseconds() ? blame_like_since_mark(stalled) : no_index;
  payload_ += payload;
  books.skipped_busy += busy;
  books.skipped_stall += stalled;
  if (!timeline_) return;
  TimeSplit split;
  split[Activity::wire] = mean(busy);
  split[Activity::stall] = mean(stalled);
  timeline_->skip(reading(now), port.busy_ahead, duration, split, root);
}

ChannelUse PortMeter::finish() {
  settle_blame();
  ChannelUse use{.channel = id_,
                 .payload = payload_,
                 .busy = mean(busy_ + books_->skipped_busy),
                 .stalled = mean(stalled_ + books_->skipped_stall)};
  if (timeline_) use.spans = timeline_->finish(reading(observed_at_));
  for (const Blame& each : books_->stalls_by_root) use.causes.push_back({each.root, mean(each.total)});
  std::ranges::stable_sort(use.causes, std::greater(), &StallCause::time);
  return use;
}

}  // namespace icsim::packet
