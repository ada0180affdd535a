// This header is internal: it may change in any release.
#pragma once

#include <memory>

#include "icsim/network/link_totals.hpp"
#include "icsim/program/recording.hpp"

namespace icsim {

/// A drawing is one *shape*, or list of spans, that several channels or bundles share. Each of them has roots
/// of its own.
struct Drawing {
  Shape shape;
  std::vector<std::size_t> numbers;
  /// These are the roots of the first number, then those of the second, and so on.
  std::vector<std::size_t> roots;
};
using Drawings = std::vector<Drawing>;

/// Moves the spans of channels into drawings.
Drawings take_drawings(std::vector<ChannelUse>& uses);

/// Gives the budget of each track of a component that is solved alone and crosses this many channels.
TrackBudget budget_of_component(bool has_timeline, std::size_t channels);

/// The recorder notes which drawings occur on which channels and when, at a cost that does not grow with a
/// solution's repeats. A *series* is the list of times at which a set of drawings occurs. The links that get
/// a timeline, or *track*, are chosen only at the end, when it is known which matter.
class TrackRecorder {
 public:
  /// The budget applies to each track of live traffic. If its capacity is zero, the recorder must not be
  /// given anything.
  explicit TrackRecorder(const TrackBudget& budget) : budget_(budget), sources_{{.series = {Occurrence()}}} {}

  bool is_recording() const { return budget_.capacity > 0; }
  const TrackBudget& budget() const { return budget_; }

  /// Starts a series, and returns its number. If its spans belong to several tasks, `tasks` translates their
  /// task numbers.
  std::size_t add_series(std::span<const TaskId> tasks = {});
  /// Makes each occurrence of the series draw these drawings. `channels` translates their numbers, unless it
  /// is empty.
  void place(std::size_t series, const std::shared_ptr<const Drawings>& drawings,
             std::span<const ChannelId> channels);
  void add(std::size_t series, const Occurrence& occurrence);

  /// These two draw live traffic, which has its real times, numbers and tasks.
  void draw(Drawings drawings);
  void draw(std::size_t number, Span span);

  /// Adds a track for each of these channels to a recording. The totals must have made their report.
  void finish(std::span<const ChannelId> channels, const LinkTotals& totals, Recording& recording);

 private:
  /// The drawings are placed `count` times, and `channels` has equally many entries for each placement.
  struct Placements {
    std::shared_ptr<const Drawings> drawings;
    std::size_t count = 0;
    std::vector<ChannelId> channels;
  };
  struct Source {
    Occurrences series;
    std::vector<TaskId> tasks;
    std::vector<Placements> placed;
    std::unordered_map<const Drawings*, std::size_t> places;
  };
  class Gathering;

  TrackBudget budget_;
  /// The first source is that of live traffic.
  std::deque<Source> sources_;
  std::map<std::size_t, SpanTrack> live_tracks_;
};

}  // namespace icsim
