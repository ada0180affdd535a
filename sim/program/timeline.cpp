#include "icsim/program/timeline.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace icsim {
namespace {

void merge_into(Span& earlier, const Span& later) {
  if (later.split[Activity::stall] > earlier.split[Activity::stall] / earlier.merged) {
    earlier.stall_root = later.stall_root;
  }
  if (later.task != earlier.task) earlier.task = no_index;
  earlier.end = later.end;
  earlier.split += later.split;
  earlier.in_flight = std::max(earlier.in_flight, later.in_flight);
  earlier.buffered = std::max(earlier.buffered, later.buffered);
  earlier.merged += later.merged;
}

}  // namespace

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
    merge_into(spans_.back(), span);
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
