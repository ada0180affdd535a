// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "icsim/engine/engine.hpp"

namespace icsim {

/// Estimates how long runs will take on one core, from their programs alone. It counts what a run must go
/// through, such as streams, pairs and packet hops, and prices each at what round sequences/bench.sh measured
/// for it. How much the streams will get in each other's way is not known beforehand, so it can be off by a
/// factor of five, and by more on an oversubscribed fabric.
class Forecast {
 public:
  /// What a run spends its time on.
  enum class Cause { size, operations, pairs, transfers, packets, exact, flow, congestion_control };

  /// Adds so many runs of a program.
  void add(const Platform& platform, const Program& program, const Conditions& conditions,
           const RunSettings& settings, double runs = 1);

  Seconds total() const;
  /// Gives one line with the estimate and what would lower it, unless the runs are short. So many `workers`
  /// share them.
  std::optional<std::string> warning(std::size_t workers = 1) const;

 private:
  std::map<Cause, Seconds> times_;
  double runs_ = 0;
};

/// A connection's rate under congestion control depends on all its past, so a run should move all its traffic
/// as packets in one model. Says whether the work of that is affordable, by a count that is the same on any
/// machine.
bool can_afford_connections(const Platform& platform, const Program& program, const Conditions& conditions);

}  // namespace icsim
