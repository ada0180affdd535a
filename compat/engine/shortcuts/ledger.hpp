#pragma once

#include "icsim/engine/shortcuts/alone.hpp"

namespace icsim {

/// The link counters and timelines of rounds that were replayed, not moved through the run's network.
class Ledger {
 public:
  explicit Ledger(const TrackBudget& track_budget) : track_budget_(track_budget) {}

  /// Rounds one after another.
  struct Repeats {
    Seconds start;
    Seconds each;
    std::size_t count = 1;
    TaskId task = 0;
  };
  /// `channels` says which of the platform's each of the solution's stands for.
  void add(const Solution& solution, const std::vector<ChannelId>& channels, const Repeats& repeats);
  void correct(ChannelId channel, Bytes payload) { entry(channel).use.payload += payload; }
  /// Adds it all to a result that has the network's own figures, and starts afresh.
  void report(RunResult& result);

 private:
  struct Entry {
    ChannelUse use;
    std::unique_ptr<SpanTrack> track;
  };

  Entry& entry(ChannelId channel);
  void draw(SpanTrack& track, const ChannelUse& use, const std::vector<ChannelId>& channels,
            const Repeats& repeats) const;

  TrackBudget track_budget_;
  std::unordered_map<ChannelId, Entry> entries_;
  std::size_t tracks_ = 0;
};

}  // namespace icsim
