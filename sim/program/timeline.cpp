#include "icsim/program/timeline.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace icsim {

void add_time(std::vector<ChannelTime>& times, std::size_t channel, Seconds time) {
  auto known = std::ranges::find(times, channel, &ChannelTime::channel);
  if (known == times.end()) known = times.insert(known, {channel});
  known->time += time;
}

void Span::absorb(const Span& later) {
  if (later.task != task) task = no_index;
  end = std::max(end, later.end);
  TimeSplit unblamed = later.split;
  if (later.stall_root != no_index && (later.stall_root != stall_root || !later.other_roots.empty())) {
    for (const auto& [root, time] : later.causes()) blame(root, time);
    unblamed[Activity::stall] = {};
  }
  split += unblamed;
  in_flight = std::max(in_flight, later.in_flight);
  buffered = std::max(buffered, later.buffered);
  merged += later.merged;
}

void Span::blame(std::size_t root, Seconds time) {
  if (stall_root == no_index) stall_root = root;
  split[Activity::stall] += time;
  if (root == stall_root) return;
  add_time(other_roots, root, time);
  Seconds main = split[Activity::stall];
  for (const ChannelTime& other : other_roots) main -= other.time;
  ChannelTime& largest = *std::ranges::max_element(other_roots, {}, &ChannelTime::time);
  if (largest.time > main) largest = {std::exchange(stall_root, largest.channel), main};
}

std::vector<ChannelTime> Span::causes() const {
  if (stall_root == no_index) return {};
  std::vector<ChannelTime> all{{stall_root, split[Activity::stall]}};
  for (const ChannelTime& other : other_roots) all.front().time -= other.time;
  all.insert(all.end(), other_roots.begin(), other_roots.end());
  return all;
}

void Span::scale(double factor) {
  for (Seconds& part : split.parts) part = part * factor;
  for (ChannelTime& other : other_roots) other.time = other.time * factor;
}

TimeSplit TimeSplit::operator*(std::size_t times) const {
  TimeSplit product = *this;
  for (Seconds& part : product.parts) part = part * times;
  return product;
}

TimeSplit& TimeSplit::operator+=(const TimeSplit& other) {
  for (const Activity activity : activities) (*this)[activity] += other[activity];
  return *this;
}

Seconds TimeSplit::total() const { return std::accumulate(parts.begin(), parts.end(), Seconds()); }

Activity TimeSplit::largest() const {
  return static_cast<Activity>(std::ranges::max_element(parts) - parts.begin());
}

void SpanTrack::add(Span span) {
  const Seconds start = spans_.empty() ? span.start : std::max(span.start, spans_.back().end);
  if (!is_recording() || span.end <= start) return;
  if (start > span.start) span.scale((span.end - start) / (span.end - span.start));
  span.start = start;
  keep(span);
}

void SpanTrack::add_whole(Span span) {
  if (!is_recording()) return;
  if (spans_.empty() || span.start >= spans_.back().end) return keep(span);
  const auto fits = [&](double slack) {
    return span.end > span.start && span.split.total() <= (span.end - span.start) * (1 + slack);
  };
  // The span absorbs those that it overlaps until its sums fit into the time after the remaining ones. One of
  // those may itself have been cut short, so a span that is still clearly too full also absorbs the one that
  // it touches.
  const Seconds start = span.start;
  span.start = spans_.back().end;
  while (!spans_.empty() && span.start <= spans_.back().end &&
         !fits(start < spans_.back().end ? 1e-6 : 1e-2)) {
    spans_.back().absorb(span);
    span = std::move(spans_.back());
    spans_.pop_back();
    span.start = std::min(span.start, spans_.empty() ? start : std::max(start, spans_.back().end));
  }
  if (first_in_focus_ != no_index) first_in_focus_ = std::min(first_in_focus_, spans_.size());
  keep(span);
}

Seconds SpanTrack::correct(Activity activity, Seconds time) {
  for (auto span = spans_.rbegin(); span != spans_.rend() && time != Seconds(); ++span) {
    const Seconds change = std::max(time, Seconds() - span->split[activity]);
    span->split[activity] += change;
    time -= change;
  }
  return time;
}

void SpanTrack::keep(const Span& span) {
  const bool is_in_focus = focus_ ? span.end > *focus_ : span.split[Activity::stall] > Seconds();
  if (first_in_focus_ == no_index && is_in_focus) first_in_focus_ = spans_.size();
  append(span);
  while (spans_.size() > capacity_) coarsen();
}

bool SpanTrack::is_pinned(std::size_t index) const {
  const std::size_t pinned = capacity_ / 4;
  return index < pinned || (index >= first_in_focus_ && index - first_in_focus_ < pinned);
}

void SpanTrack::append(const Span& span) {
  const bool merges = cell_ > Seconds() && !is_pinned(spans_.size()) && !is_pinned(spans_.size() - 1) &&
                      std::floor(spans_.back().start / cell_) == std::floor(span.end / cell_);
  if (merges) {
    spans_.back().absorb(span);
  } else {
    spans_.push_back(span);
  }
}

void SpanTrack::coarsen() {
  cell_ = std::max(cell_ * 2, (spans_.back().end - spans_.front().start) / capacity_);
  const std::vector<Span> fine = std::exchange(spans_, {});
  const std::size_t first_in_focus = std::exchange(first_in_focus_, no_index);
  for (std::size_t i = 0; i < fine.size(); ++i) {
    if (i == first_in_focus) first_in_focus_ = spans_.size();
    append(fine[i]);
  }
}

}  // namespace icsim
