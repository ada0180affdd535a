// This header is internal: it may change in any release.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "icsim/network/channel_numbers.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// The counters and timelines of a run's channels, whichever method moved the bytes.
///
/// Counters are always complete. Timelines are drawn only up to a fixed number of spans, because a training
/// step has billions. What comes later ends each track as one merged span, so that its sums stay true.
class LinkTotals {
 public:
  /// These totals keep wide numbers as they are, for a solution that is added to others later.
  explicit LinkTotals(const TrackBudget& budget) : budget_(budget) {}
  /// These are a whole run's, and report single channels.
  LinkTotals(const TrackBudget& budget, const Platform& platform, const Bundles& bundles);

  /// Gives the level for the wide numbers of other classes, which must outlast the report.
  std::size_t add_level(const Bundles& classes);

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
  void draw(std::size_t number, const Span& span);
  /// Says whether something that lasts until `end` would still be drawn.
  bool draws(Seconds end);
  /// Counters that their owners add late must be in before a merged span can be made of them.
  void before_merging(std::function<void()> add_late_counters) { add_late_ = std::move(add_late_counters); }
  const TrackBudget& budget() const { return budget_; }

  /// Moves the channels that carried data into a result, in the platform's order.
  void report(RunResult& result, Seconds end);

 private:
  struct Track {
    SpanTrack spans;
    TimeSplit drawn;
    Seconds drawn_until;
  };

  template <class Visit>
  void for_each_channel(std::size_t number, Visit visit) const;
  ChannelUse& use_of(std::size_t number);
  Track* track_of(ChannelId channel, bool stalls);
  void add_span(Track& track, const Span& span);
  void draw(Track& track, const ChannelUse& use, std::span<const ChannelId> channels, const Occasions& when);
  /// This is by class of switches, and by whether the bytes enter them.
  using NextMembers = std::map<std::pair<DeviceId, bool>, std::size_t>;
  std::vector<Bytes> deal_payload(std::size_t number, Bytes payload, NextMembers& next_members) const;
  void share_out();
  void blame_members(std::size_t root, std::span<const ChannelId> stalled, std::span<const Seconds> times);
  void merge_undrawn(Seconds until);

  TrackBudget budget_;
  const Platform* platform_ = nullptr;
  /// These are by level, from level 1.
  std::vector<const Bundles*> classes_;
  std::deque<ChannelUse> uses_;
  /// These hold places in `uses_`, plus one: by channel for a whole run, and by number for all others.
  std::vector<std::uint32_t> channel_places_;
  std::unordered_map<std::size_t, std::uint32_t> places_;
  /// A channel that was left out has an empty entry only while there is room for others.
  std::unordered_map<ChannelId, std::unique_ptr<Track>> tracks_;
  std::size_t track_count_ = 0;
  std::function<void()> add_late_;
  std::size_t spans_drawn_ = 0;
  bool has_passed_focus_ = false;
};

/// Adds stalled time to that of its root.
void blame(std::vector<StallCause>& causes, std::size_t root, Seconds time);

}  // namespace icsim
