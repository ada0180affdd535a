#include "icsim/program/timeline.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace icsim {

void Span::absorb(const Span& later) {
  if (later.split[Activity::stall] > split[Activity::stall] / merged) stall_root = later.stall_root;
  if (later.task != task) task = no_index;
  end = later.end;
  split += later.split;
  in_flight = std::max(in_flight, later.in_flight);
  buffered = std::max(buffered, later.buffered);
  merged += later.merged;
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
  if (start > span.start) {
    for (Seconds& part : span.split.parts) part = part * ((span.end - start) / (span.end - span.start));
    span.start = start;
  }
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
