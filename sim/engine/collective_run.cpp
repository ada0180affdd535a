#include "icsim/engine/collective_run.hpp"

#include <algorithm>

namespace icsim {
namespace {

class RoundRunner : public std::enable_shared_from_this<RoundRunner> {
 public:
  RoundRunner(Schedule schedule, const std::vector<DeviceId>& devices, TaskId task, Courier& courier,
              OnTaskEnd on_end)
      : schedule_(std::move(schedule)),
        devices_(devices),
        task_(task),
        courier_(courier),
        on_end_(std::move(on_end)),
        outcome_{.by_device = std::vector<TimeSplit>(devices.size())} {}

  void start_round() {
    messages_.clear();
    while (messages_.empty() && next_round_ < schedule_.rounds)
      schedule_.add_messages(next_round_++, messages_);
    if (messages_.empty()) {
      const std::shared_ptr<RoundRunner> last_use = std::move(self_);
      return on_end_(outcome_);
    }
    self_ = shared_from_this();
    messages_left_ = messages_.size();
    last_of_rank_.assign(devices_.size(), {});
    for (const Message& message : messages_) {
      Parcel parcel{devices_[message.from], devices_[message.to], message.piece.size, SoftwareCost::paid,
                    task_};
      if (message.group != nullptr) {
        parcel.tree = message.tree;
        parcel.devices = &devices_of(*message.group);
      }
      courier_.send(parcel, [this, &message](const Arrival& arrival) { arrive(message, arrival); });
    }
  }

 private:
  const std::vector<DeviceId>& devices_of(const Ranks& group) {
    std::vector<DeviceId>& devices = groups_[&group];
    for (std::size_t i = devices.size(); i < group.size(); ++i) devices.push_back(devices_[group[i]]);
    return devices;
  }

  void arrive(const Message& message, const Arrival& arrival) {
    const TimeSplit& split = arrival.split;
    last_of_rank_[message.from] = last_of_rank_[message.to] = split;
    if (message.group != nullptr) {
      for (const std::size_t rank : *message.group) last_of_rank_[rank] = split;
    }
    outcome_.harm.note(arrival.foreign_root, split);
    if (--messages_left_ > 0) return;
    outcome_.critical += split;
    for (std::size_t rank = 0; rank < devices_.size(); ++rank) {
      outcome_.by_device[rank] += last_of_rank_[rank];
      outcome_.by_device[rank][Activity::waiting] +=
          std::max(Seconds(), split.total() - last_of_rank_[rank].total());
    }
    start_round();
  }

  Schedule schedule_;
  const std::vector<DeviceId>& devices_;
  TaskId task_;
  Courier& courier_;
  OnTaskEnd on_end_;
  TaskOutcome outcome_;
  /// Keeps it alive between rounds.
  std::shared_ptr<RoundRunner> self_;
  std::map<const Ranks*, std::vector<DeviceId>> groups_;
  Messages messages_;
  std::size_t next_round_ = 0;
  std::size_t messages_left_ = 0;
  /// The round's latest message that each rank sent or received.
  std::vector<TimeSplit> last_of_rank_;
};

}  // namespace

void run_rounds(Schedule schedule, const std::vector<DeviceId>& devices, TaskId task, Courier& courier,
                OnTaskEnd on_end) {
  std::make_shared<RoundRunner>(std::move(schedule), devices, task, courier, std::move(on_end))
      ->start_round();
}

}  // namespace icsim
