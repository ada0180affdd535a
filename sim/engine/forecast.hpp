// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "icsim/engine/engine.hpp"

namespace icsim {

/// Estimates how long simulations will take on one core, from their programs alone. It counts what a run must
/// go through, such as streams, pairs and packet hops, and prices each at what scripts/bench.sh measured:
///
///     time = sum over the kinds of work of (count x cost of one)
///
/// How much the streams will get in each other's way is not known beforehand, so the estimate can be off by a
/// factor of five, and by more on an oversubscribed fabric.
class Forecast {
 public:
  /// A cause is a kind of work that a run spends its time on.
  enum class Cause { size, operations, pairs, transfers, packets, exact, flow, congestion_control };

  /// Adds `runs` runs of a program.
  void add(const Platform& platform, const Program& program, const Conditions& conditions,
           const RunSettings& settings, double runs = 1);

  Seconds total() const;
  /// Gives one line with the estimate and what would lower it, or nothing if the runs are short. The runs are
  /// shared among `workers` processes.
  std::optional<std::string> warning(std::size_t workers = 1) const;

 private:
  std::map<Cause, Seconds> times_;
  double runs_ = 0;
};

/// Says whether a run can afford to move all its traffic as packets in one model, by a count of work that is
/// the same on any machine. Congestion control calls for that, because a connection's rate depends on all its
/// past.
bool can_afford_connections(const Platform& platform, const Program& program, const Conditions& conditions);

}  // namespace icsim
