#pragma once

#include <map>

#include "icsim/collective/layout.hpp"
#include "icsim/collective/schedule.hpp"
#include "icsim/engine/courier.hpp"
#include "icsim/engine/task_outcome.hpp"
#include "icsim/software/bill.hpp"

namespace icsim {

/// The current round of a collective on its GPUs.
class Round {
 public:
  Round(const std::vector<DeviceId>& gpus, const Layout& layout, TaskId task)
      : gpus_(gpus), layout_(layout), task_(task) {}

  void load(const Schedule& schedule, std::size_t index);
  const Messages& messages() const { return messages_; }
  const std::vector<DeviceId>& gpus() const { return gpus_; }
  TaskId task() const { return task_; }
  bool leaves_its_island(const Message& message) const {
    return layout_.island_of[message.from] != layout_.island_of[message.to];
  }
  /// Visits the first `count` messages.
  void for_each_parcel(std::size_t count,
                       const std::function<void(const Message&, const Parcel&)>& visit) const;

 private:
  const std::vector<DeviceId>& gpus_;
  const Layout& layout_;
  TaskId task_;
  Messages messages_;
  /// The GPUs of each group that a tree spans.
  std::map<const Ranks*, std::vector<DeviceId>> groups_;
};

/// Where a round's time went, from the arrivals of its messages in any order.
class RoundTally {
 public:
  void count(const Round& round, const Message& message, const Arrival& arrival);
  Seconds duration() const { return critical_.total(); }
  WireTimes wire_times() const { return {duration(), local_, network_}; }
  /// A rank spends a round on the latest message that it sent or received, and then waits.
  void add_to(TaskOutcome& outcome, std::size_t times) const;
  /// What the software adds to make the round last as long as charged.
  TimeSplit surcharge(const Charge& charge) const;

 private:
  TimeSplit critical_;
  std::vector<TimeSplit> by_rank_;
  Harm harm_;
  Seconds local_;
  Seconds network_;
};

}  // namespace icsim
