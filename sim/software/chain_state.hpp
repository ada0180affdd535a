// This header is internal: it may change in any release.
#pragma once

#include <array>
#include <optional>

#include "icsim/software/chain.hpp"

namespace icsim {

/// A Moment is a time, together with the part of it that was latency on the critical path to it.
struct Moment {
  Seconds time;
  Seconds latency;

  Moment operator+(const Moment& more) const { return {time + more.time, latency + more.latency}; }
  Moment operator*(double factor) const { return {time * factor, latency * factor}; }
  bool operator<(const Moment& other) const { return time < other.time; }
  static Moment waiting(Seconds time) { return {time, time}; }
};

/// HopTimes says how long one slice of a stream takes over each part of its hop.
struct HopTimes {
  /// The slice starts this long after it is ready.
  Seconds delay;
  /// The sender then takes `sending` to send it, and its last byte takes `transit` to arrive.
  Moment sending;
  Seconds transit;
  /// The slice's first piece (see Chain::Kind::piece) reaches the receiver this long after the slice starts.
  Moment first_piece;
  /// The news that a slot is free takes this long to reach the sender.
  Seconds acknowledgement;
  /// The stream crosses the network, whose proxy sends whole slices only.
  bool is_remote = false;
};

/// ChainState models the flow control between the thread blocks of a chain. It records how far each stream
/// has come, and says when its next slice may start. With d for the stream's delay and W for its window,
/// slice k starts at
///
///     start(k) = max( departure(k - 1),                                           one slice at a time
///                     d + arrival of slice k - lead of each stream followed,      the data is there
///                     d + acknowledgement + the time at which slice k - W was consumed )  a slot is free
///
/// A slice is consumed when the slices made from it have left, or on arrival if nothing follows it. A stream
/// that passes on pieces waits for the first piece of slice k - lead, and for all of the slice before. For
/// example, a Simple ring has a lead of 2 and a window of 4, so slice 4 needs slice 2 of the stream before
/// it, and the slot of its own slice 0.
///
/// The class does not move data. The packet model, the rate solver or a timetable does that, and reports each
/// slice's start, departure and arrival.
class ChainState {
 public:
  ChainState(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers, Seconds start);

  /// Gives the time at which the stream's next slice may start. It gives nothing if that is not known yet, or
  /// if no slice is left.
  std::optional<Moment> next_start(std::size_t stream, const HopTimes& hop) const;

  void start(std::size_t stream, const Moment& time, const HopTimes& hop) {
    add(stream, first_pieces, time + hop.first_piece);
  }
  void depart(std::size_t stream, const Moment& time) { add(stream, departures, time); }
  void arrive(std::size_t stream, const Moment& time) { add(stream, arrivals, time); }
  /// Records that all of the stream's slices have arrived by this time.
  void finish(std::size_t stream, const Moment& time);

  std::int64_t started(std::size_t stream) const { return counts_[stream][first_pieces]; }
  std::int64_t arrived(std::size_t stream) const { return counts_[stream][arrivals]; }
  const Moment& last_arrival(std::size_t stream) const {
    return times_[place_of(stream, arrivals, arrived(stream) - 1)];
  }

 private:
  /// The time of each of these stages is kept for a slice.
  enum Stage : std::uint8_t { first_pieces, departures, arrivals };
  static constexpr std::size_t stages = 3;
  /// Only this many of a stream's latest slices are kept. The window stops a stream from running so far ahead
  /// that its neighbours would need older ones.
  static constexpr std::int64_t depth = Chain::largest_window + 1;

  /// Gives an index into `times_`. Slices with the same number lie together for all streams, since they are
  /// read together.
  std::size_t place_of(std::size_t stream, Stage stage, std::int64_t slice) const {
    return (static_cast<std::size_t>(slice % depth) * counts_.size() + stream) * stages + stage;
  }
  void add(std::size_t stream, Stage stage, const Moment& time) {
    times_[place_of(stream, stage, counts_[stream][stage]++)] = time;
  }
  /// Raises `latest` to at least `lag` after the time at which the slice reached this stage. Says whether
  /// that time is known yet.
  bool wait_for(std::size_t stream, Stage stage, std::int64_t slice, Seconds lag, Moment& latest) const;
  bool wait_for_data(std::size_t stream, const HopTimes& hop, Moment& latest) const;
  bool wait_for_slot(std::size_t stream, const HopTimes& hop, Moment& latest) const;

  const Chain& chain_;
  const std::vector<std::vector<Chain::Edge>>& followers_;
  Seconds start_;
  std::vector<std::array<std::int64_t, stages>> counts_;
  std::vector<Moment> times_;
};

}  // namespace icsim
