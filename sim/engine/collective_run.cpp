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
    std::vector<Message> messages;
    while (messages.empty() && next_round_ < schedule_.rounds) messages = schedule_.messages(next_round_++);
    if (messages.empty()) return on_end_(outcome_);
    messages_left_ = messages.size();
    last_of_rank_.assign(devices_.size(), {});
    for (const Message& message : messages) {
      courier_.send(
          {{devices_[message.from], devices_[message.to]}, message.piece.size, SoftwareCost::paid, task_},
          [self = shared_from_this(), message](const TimeSplit& split) { self->arrive(message, split); });
    }
  }

 private:
  void arrive(const Message& message, const TimeSplit& split) {
    last_of_rank_[message.from] = last_of_rank_[message.to] = split;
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
