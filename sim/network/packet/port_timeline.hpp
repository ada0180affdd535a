#pragma once

#include "icsim/program/program.hpp"
#include "icsim/program/timeline.hpp"

namespace icsim::packet {

/// Turns what a port's meter sees into spans.
class PortTimeline {
 public:
  /// `skipped` is how far the clock is ahead of the times given here.
  PortTimeline(const TrackBudget& budget, std::size_t sub_links, const Picoseconds& skipped)
      : track_(budget), sub_links_(sub_links), skipped_(skipped) {}

  /// A reading holds the meter's counters, summed over the sub-links and without what was skipped.
  struct Reading {
    Picoseconds now;
    Picoseconds busy;
    Picoseconds stalled;
    std::size_t stall_root = no_index;
  };

  void note_packet(TaskId task, Bytes in_flight) {
    task_ = task;
    fresh_in_flight_ = std::max(fresh_in_flight_, in_flight);
  }
  void note_level(Bytes buffered) { fresh_buffered_ = std::max(fresh_buffered_, buffered); }
  /// Notes the port's state after it has acted. `busy_ahead` of its sending lies between now and
  /// `busy_until`.
  void record(const Reading& reading, bool is_stalled, Picoseconds busy_ahead, Picoseconds busy_until);
  /// Notes that a sub-link's stall has ended, and that `duration` of it had this root.
  void blame(std::size_t root, Picoseconds duration);

  /// Starts the measured stretch that a skip extrapolates from.
  void mark(Picoseconds now) { model_ = {.start = to_seconds(now), .merged = 0}; }
  /// Records a skipped stretch. It ends the open span before the skip, and opens it again after.
  void skip(const Reading& reading, Picoseconds busy_ahead, Picoseconds duration, const TimeSplit& split,
            std::size_t stall_root);
  /// Does the same for a stretch whose sums and causes are those of `skipped`.
  void skip(const Reading& reading, Picoseconds busy_ahead, Picoseconds duration, Span skipped);
  std::vector<Span> finish(Reading reading);

 private:
  enum class State { idle, sending, stalling };

  void notice_idleness(const Reading& reading);
  void change_state(State state, const Reading& reading);
  void close(Span span, Picoseconds unblamed);

  SpanTrack track_;
  /// A stall's root is known only when it ends, so a span that ends in mid-stall waits here with the time
  /// that is still unblamed, and so do all after it.
  std::vector<std::pair<Span, Picoseconds>> waiting_;
  /// This much of the open span's stalled time already has a root.
  Picoseconds blamed_;
  std::size_t sub_links_;
  const Picoseconds& skipped_;
  State state_ = State::idle;
  Span span_;
  Reading at_span_start_;
  TaskId task_ = 0;
  /// These are the peaks since the port last acted.
  Bytes fresh_in_flight_;
  Bytes fresh_buffered_;
  /// These hold the values from the last call of `record`.
  Picoseconds busy_;
  Picoseconds busy_until_;
  /// This holds the number and the peaks of the spans since the mark.
  Span model_;
};

}  // namespace icsim::packet
