#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "icsim/core/units.hpp"

namespace icsim {

/// An activity is what time is spent on. A link has only `wire` and `stall`.
enum class Activity { compute, startup, wire, stall, waiting };
inline constexpr std::array activities{Activity::compute, Activity::startup, Activity::wire, Activity::stall,
                                       Activity::waiting};
inline constexpr std::array<std::string_view, activities.size()> activity_names{
    "compute", "start-up latency", "wire time", "credit stalls", "waiting"};

/// This divides a duration among the activities.
struct TimeSplit {
  std::array<Seconds, activities.size()> parts{};

  Seconds& operator[](Activity activity) { return parts[static_cast<std::size_t>(activity)]; }
  Seconds operator[](Activity activity) const { return parts[static_cast<std::size_t>(activity)]; }
  TimeSplit& operator+=(const TimeSplit& other);
  TimeSplit operator*(std::size_t times) const;
  TimeSplit scaled(double factor) const {
    TimeSplit split = *this;
    for (Seconds& part : split.parts) part = part * factor;
    return split;
  }
  Seconds total() const;
  Activity largest() const;
};

inline constexpr std::size_t no_index = std::numeric_limits<std::size_t>::max();

/// This is a time that belongs to one channel, such as the part of a stall that the channel causes.
struct ChannelTime {
  std::size_t channel = 0;
  Seconds time;
};

/// Adds a time to that of its channel.
void add_time(std::vector<ChannelTime>& times, std::size_t channel, Seconds time);

/// A span is a stretch of a GPU's or a link's time. Any of it that `split` does not cover was idle.
struct Span {
  Seconds start;
  Seconds end;
  TimeSplit split;
  std::size_t task = no_index;
  /// This channel, if there is one, is the root (the cause) of most of the stall.
  std::size_t stall_root = no_index;
  /// These are a sub-link's peaks of bytes sent and not yet credited, and of bytes in the receiver's buffer.
  Bytes in_flight;
  Bytes buffered;
  /// This many spans were merged into this one.
  std::int64_t merged = 1;
  /// These parts of the stall have other roots, and the rest is that of `stall_root`.
  std::vector<ChannelTime> other_roots;

  /// Grows to the end of a later span, and takes in its sums.
  void absorb(const Span& later);
  /// Adds stalled time that has this root.
  void blame(std::size_t root, Seconds time);
  /// Gives the stalled time by root, with the main one first.
  std::vector<ChannelTime> causes() const;
  /// Multiplies the span's sums, and leaves its start and end as they are.
  void scale(double factor);
  /// Replaces each root by what `rename` gives for it.
  template <class Rename>
  void rename_roots(Rename rename) {
    if (stall_root == no_index) return;
    if (other_roots.empty()) {
      stall_root = rename(stall_root);
      return;
    }
    const std::vector<ChannelTime> before = causes();
    other_roots.clear();
    stall_root = no_index;
    split[Activity::stall] = {};
    for (const auto& [root, time] : before) blame(rename(root), time);
  }
};

struct TrackBudget {
  /// A track with no capacity keeps nothing.
  std::size_t capacity = 0;
  /// The track stays exact from this time on, or from its first stall if none is given.
  std::optional<Seconds> focus;
};

/// Keeps spans within a fixed number. The first ones, and those from the focus on, stay exact; the rest
/// merge on a time grid that doubles as needed. Merging keeps every sum.
class SpanTrack {
 public:
  explicit SpanTrack(const TrackBudget& budget) : capacity_(budget.capacity), focus_(budget.focus) {}

  bool is_recording() const { return capacity_ > 0; }
  /// Adds a span. Spans must come in order of their ends. One that overlaps its predecessor is cut to start
  /// after it.
  void add(Span span);
  /// Adds a span as `add` does, but keeps its sums where it overlaps, as the track of a link must.
  void add_whole(Span span);
  /// Adds time to the last span, or takes it from the last ones. Returns what they could not take or give.
  Seconds correct(Activity activity, Seconds time);
  std::vector<Span> take() { return std::move(spans_); }

 private:
  bool is_pinned(std::size_t index) const;
  void keep(const Span& span);
  void append(const Span& span);
  void coarsen();

  std::size_t capacity_;
  std::optional<Seconds> focus_;
  std::vector<Span> spans_;
  std::size_t first_in_focus_ = no_index;
  Seconds cell_;
};

/// A run's timeline holds at most this many spans, which keeps its files small enough to open.
inline constexpr std::size_t max_timeline_spans = 48'000;

}  // namespace icsim
