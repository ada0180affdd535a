// This header is internal: it may change in any release.
#pragma once

#include <array>
#include <optional>

#include "icsim/software/chain.hpp"

namespace icsim {

/// A time, and the part of it that was latency on the longest way there.
struct Moment {
  Seconds time;
  Seconds latency;

  Moment operator+(const Moment& more) const { return {time + more.time, latency + more.latency}; }
  Moment operator*(double factor) const { return {time * factor, latency * factor}; }
  bool operator<(const Moment& other) const { return time < other.time; }
  static Moment waiting(Seconds time) { return {time, time}; }
};

/// How long one slice of a stream takes over each part of its hop.
struct HopTimes {
  /// It sets out this long after it could.
  Seconds delay;
  /// Its sender then takes this long over it, and the last byte that long to arrive.
  Moment sending;
  Seconds transit;
  /// Its first piece is due at the receiver this long after it has set out.
  Moment first_piece;
  /// Word that a slot is free takes this long to come back.
  Seconds acknowledgement;
  /// The stream crosses the network, whose proxy sends whole slices only.
  bool is_remote = false;
};

/// How far each stream of a chain has come, and the rule by which its next slice may start. With d for the
/// stream's delay and W for its window, slice k starts at
///
///   start(k) = max( departure(k - 1),                                     one slice at a time
///                   d + arrival of slice k - lead of each stream followed,      the data is there
///                   d + acknowledgement + the time at which slice k - W was consumed )   a slot is free
///
/// A slice is consumed when the slices made from it have left, or on arrival if nothing follows it. A stream
/// that passes on pieces waits for the first piece of slice k - lead, and for all of the slice before.
/// Whoever moves the slices, be it packets, rates or a timetable, tells this class what they did.
class ChainState {
 public:
  ChainState(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers, Seconds start);

  /// Gives when the stream's next slice may start, unless that is not known yet or there is none.
  std::optional<Moment> next_start(std::size_t stream, const HopTimes& hop) const;

  void start(std::size_t stream, const Moment& time, const HopTimes& hop) {
    add(stream, first_pieces, time + hop.first_piece);
  }
  void depart(std::size_t stream, const Moment& time) { add(stream, departures, time); }
  void arrive(std::size_t stream, const Moment& time) { add(stream, arrivals, time); }
  /// Takes all of the stream's slices for arrived by this time.
  void finish(std::size_t stream, const Moment& time);

  std::int64_t started(std::size_t stream) const { return counts_[stream][first_pieces]; }
  std::int64_t arrived(std::size_t stream) const { return counts_[stream][arrivals]; }
  const Moment& last_arrival(std::size_t stream) const {
    return times_[place_of(stream, arrivals, arrived(stream) - 1)];
  }

 private:
  /// The moments of a slice that are kept.
  enum Stage : std::uint8_t { first_pieces, departures, arrivals };
  static constexpr std::size_t stages = 3;
  /// The window keeps neighbours too close to need more than a stream's latest slices.
  static constexpr std::int64_t depth = Chain::largest_window + 1;

  /// Like slices of all streams lie together, since they are followed together.
  std::size_t place_of(std::size_t stream, Stage stage, std::int64_t slice) const {
    return (static_cast<std::size_t>(slice % depth) * counts_.size() + stream) * stages + stage;
  }
  void add(std::size_t stream, Stage stage, const Moment& time) {
    times_[place_of(stream, stage, counts_[stream][stage]++)] = time;
  }
  /// Raises `latest` to `lag` after the slice's time, and says whether that time is known.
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
