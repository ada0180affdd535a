#pragma once

#include "icsim/network/packet/flights.hpp"

namespace icsim::packet {

/// The skip shortcut. It measures every stream's rate over windows of growing length. Once two windows agree
/// and no backlog grows, it takes off each stream what it would have sent until the next change, and credits
/// the counters. Packets and credits stay where they are: the model's time just falls behind the clock's.
class Skipper {
 public:
  Skipper(Fabric& fabric, const Ports& ports, const Flights& flights)
      : fabric_(fabric), ports_(ports), flights_(flights) {}

  /// A stream has started, ended or been cut short, so what has been measured is void.
  void start_over(Picoseconds now);
  Picoseconds window_end() const { return window_end_; }
  /// Call at `window_end`. May skip up to `most`.
  void end_window(Picoseconds most);

  /// Skips only if the run is too long to move every packet.
  void become_reluctant() { is_reluctant_ = true; }

  std::int64_t skips() const { return skips_; }

 private:
  struct Verdict {
    /// The largest relative difference between two measurements of a stream's rate.
    double disagreement = 0;
    /// Picoseconds until the first sender runs out.
    double time_left = std::numeric_limits<double>::infinity();
    std::size_t subflows = 0;
    /// The packets that are still to be sent, times their hops.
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
  /// Zero while things settle after a change.
  Picoseconds length_;
  Picoseconds steady_since_;
  std::int64_t events_when_steady_ = 0;
  std::int64_t events_at_window_start_ = 0;
  std::int64_t skips_ = 0;
  bool is_reluctant_ = false;
};

}  // namespace icsim::packet
