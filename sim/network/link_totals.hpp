// This header is internal: it may change in any release.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// The counters and timelines of a run's channels, whichever method moved the bytes.
///
/// Counters are always complete. Timelines are drawn only up to a fixed number of spans, because a training
/// step has billions. What comes later ends each track as one merged span, so that its sums stay true.
class LinkTotals {
 public:
  explicit LinkTotals(const TrackBudget& budget) : budget_(budget) {}

  /// Says when something happened: `count` times, one `period` apart, on behalf of a task.
  struct Occasions {
    Seconds start;
    Seconds period;
    std::size_t count = 1;
    /// These translate the spans' tasks, unless there are none.
    std::span<const TaskId> tasks;
  };

  /// Adds to the counters. `channels` translates the numbers in `uses`, unless it is empty.
  void add(std::span<const ChannelUse> uses, std::span<const ChannelId> channels = {}, std::size_t times = 1);
  /// Adds to the timelines, with the same translation.
  void draw(std::span<const ChannelUse> uses, std::span<const ChannelId> channels, const Occasions& when);
  void draw(ChannelId channel, const Span& span);
  /// Says whether something that lasts until `end` would still be drawn.
  bool draws(Seconds end);
  /// Counters that their owners add late must be in before a merged span can be made of them.
  void before_merging(std::function<void()> add_late_counters) { add_late_ = std::move(add_late_counters); }
  const TrackBudget& budget() const { return budget_; }

  /// Moves the channels that carried data into a result, in the platform's order.
  void report(RunResult& result, Seconds end);

 private:
  struct Entry {
    ChannelUse use;
    std::unique_ptr<SpanTrack> track;
    bool is_left_out = false;
    TimeSplit drawn;
    Seconds drawn_until;
  };

  Entry& entry(ChannelId channel);
  bool has_track(Entry& entry, bool stalls);
  void add_span(Entry& entry, const Span& span);
  void merge_undrawn(Seconds until);

  TrackBudget budget_;
  std::unordered_map<ChannelId, Entry> entries_;
  std::function<void()> add_late_;
  std::size_t tracks_ = 0;
  std::size_t spans_drawn_ = 0;
  bool has_passed_focus_ = false;
};

/// Adds stalled time to that of its root.
void blame(std::vector<StallCause>& causes, std::size_t root, Seconds time);

}  // namespace icsim
