// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <set>

#include "icsim/platform/link_match.hpp"
#include "icsim/program/result.hpp"
#include "icsim/program/stand_ins.hpp"

namespace icsim::serving {

/// These totals sum what steps did on the links, outside the run's own network.
struct StepTotals {
  struct Link {
    double payload = 0;
    Seconds busy;
    Bytes peak_buffered;
    Bytes peak_in_flight;
    /// These are keyed by the task that stands in for an operation, and by root.
    std::map<std::pair<TaskId, ChannelId>, Seconds> stalls;

    void add_counters(const Link& more, double times);
  };

  std::map<ChannelId, Link> links;
  /// Stalls cost the steps this much. The key is a task and a channel.
  std::map<std::pair<TaskId, ChannelId>, Seconds> costs;
  /// These runs were simulated. Each is listed once, however often its step was then taken.
  std::set<const RunResult*> runs;
  double packet_hops = 0;
  double messages = 0;

  /// These add a simulated step `times` times. The first adds only its stalls, and not its bytes.
  void add_stalls(const RunResult& run, const StandIns& tasks, double times);
  void add(const RunResult& run, const StandIns& tasks, double times);
  /// Adds other totals `times` times, on the channels that `matches` maps theirs to.
  void add(const StepTotals& other, const ChannelMap& matches, double times);
  std::vector<ChannelId> channels() const;
  /// Adds the sums to a result's channels, which stay in order, and to its engine's counts.
  void add_to(RunResult& result) const;
};

}  // namespace icsim::serving
