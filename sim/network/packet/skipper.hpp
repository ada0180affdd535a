#pragma once

#include "icsim/network/packet/flights.hpp"

namespace icsim::packet {

/// The Skipper jumps over stretches in which packets move at steady rates. It measures every stream's rate
/// over windows of growing length. Once two windows agree and no backlog grows, it skips the time T until the
/// next change:
///
///   bytes taken off each stream = its rate x T, in whole packets
///
/// It adds those bytes and their time to the ports' counters. Packets and credits stay where they are, and
/// the model's time just falls behind the clock's. Rates agree if they are within 0.8 %, or within 0.1 %
/// under PFC. A skip omits the single stalls in T, and could pass over a deadlock that depends on chance
/// timing.
class Skipper {
 public:
  Skipper(Fabric& fabric, const Ports& ports, const Flights& flights)
      : fabric_(fabric), ports_(ports), flights_(flights) {}

  /// Discards the measurements, because a stream has started, ended or been cut short.
  void start_over(Picoseconds now);
  Picoseconds window_end() const { return window_end_; }
  /// Judges the window that has ended, and may skip up to `most`. Call it at the time `window_end()`.
  void end_window(Picoseconds most);

  /// Makes the skipper skip only if the run is too long to move every packet.
  void become_reluctant() { is_reluctant_ = true; }

  std::int64_t skips() const { return skips_; }

 private:
  struct Verdict {
    /// This is the largest relative difference between two measurements of a stream's rate.
    double disagreement = 0;
    /// The first sender runs out of data after this many picoseconds.
    double time_left = std::numeric_limits<double>::infinity();
    std::size_t subflows = 0;
    /// This counts the packets that are still to be sent, times their hops.
    double hops_left = 0;
  };

  Verdict judge();
  bool is_worth_skipping(const Verdict& verdict, double duration) const;
  void skip(Picoseconds duration);
  void start_window(Picoseconds now, Picoseconds length);

  Fabric& fabric_;
  const Ports& ports_;
  const Flights& flights_;
  Picoseconds window_end_ = never;
  /// This is the length of the present window. It is zero while the traffic settles after a change.
  Picoseconds length_;
  Picoseconds steady_since_;
  std::int64_t events_when_steady_ = 0;
  std::int64_t events_at_window_start_ = 0;
  std::int64_t skips_ = 0;
  bool is_reluctant_ = false;
};

}  // namespace icsim::packet
