#pragma once

#include <map>

#include "icsim/collective/schedule.hpp"
#include "icsim/engine/courier.hpp"
#include "icsim/engine/task_outcome.hpp"

namespace icsim {

/// The current round of a collective on its GPUs.
class Round {
 public:
  Round(const std::vector<DeviceId>& gpus, TaskId task) : gpus_(gpus), task_(task) {}

  void load(const Schedule& schedule, std::size_t index);
  const Messages& messages() const { return messages_; }
  const std::vector<DeviceId>& gpus() const { return gpus_; }
  TaskId task() const { return task_; }
  /// Visits the first `count` messages.
  void for_each_parcel(std::size_t count,
                       const std::function<void(const Message&, const Parcel&)>& visit) const;

 private:
  const std::vector<DeviceId>& gpus_;
  TaskId task_;
  Messages messages_;
  /// The GPUs of each group that a tree spans.
  std::map<const Ranks*, std::vector<DeviceId>> groups_;
};

/// Where a round's time went, from the arrivals of its messages in any order.
class RoundTally {
 public:
  void count(const Message& message, const Arrival& arrival);
  Seconds duration() const { return critical_.total(); }
  /// A rank spends a round on the latest message that it sent or received, and then waits.
  void add_to(TaskOutcome& outcome, std::size_t times) const;

 private:
  TimeSplit critical_;
  std::vector<TimeSplit> by_rank_;
  Harm harm_;
};

}  // namespace icsim
