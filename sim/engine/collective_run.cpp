#include "icsim/engine/collective_run.hpp"

#include <utility>

#include "icsim/engine/shortcuts/replayer.hpp"

namespace icsim {
namespace {

class RoundRunner : public std::enable_shared_from_this<RoundRunner> {
 public:
  RoundRunner(Schedule schedule, const std::vector<DeviceId>& gpus, TaskId task, const Carriers& carriers,
              OnTaskEnd on_end)
      : schedule_(std::move(schedule)),
        round_(gpus, task),
        carriers_(carriers),
        on_end_(std::move(on_end)),
        outcome_{.by_device = std::vector<TimeSplit>(gpus.size())} {}

  void start_round() {
    for (; index_ < schedule_.rounds; ++index_) {
      round_.load(schedule_, index_);
      if (!round_.messages().empty()) break;
    }
    if (index_ == schedule_.rounds) return on_end_(outcome_);
    const Replayer::Replayed replayed = carriers_.replayer != nullptr
                                            ? carriers_.replayer->replay(round_, schedule_, index_)
                                            : Replayer::Replayed();
    if (replayed.rounds > 0)
      return end_rounds(*replayed.tally, replayed.rounds, replayed.tally->duration() * replayed.rounds);
    while_moving_ = shared_from_this();
    messages_left_ = round_.messages().size();
    round_.for_each_parcel(messages_left_, [this](const Message& message, const Parcel& parcel) {
      carriers_.courier.send(parcel, [this, &message](const Arrival& arrival) { arrive(message, arrival); });
    });
  }

 private:
  void arrive(const Message& message, const Arrival& arrival) {
    tally_.count(message, arrival);
    if (--messages_left_ > 0) return;
    end_rounds(std::exchange(tally_, {}), 1, {});
    while_moving_.reset();
  }

  void end_rounds(const RoundTally& tally, std::size_t rounds, Seconds from_now) {
    tally.add_to(outcome_, rounds);
    index_ += rounds;
    carriers_.clock.at(carriers_.clock.now() + from_now,
                       [self = shared_from_this()] { self->start_round(); });
  }

  Schedule schedule_;
  Round round_;
  Carriers carriers_;
  OnTaskEnd on_end_;
  TaskOutcome outcome_;
  std::size_t index_ = 0;
  std::size_t messages_left_ = 0;
  RoundTally tally_;
  /// Keeps it alive.
  std::shared_ptr<RoundRunner> while_moving_;
};

}  // namespace

void run_rounds(Schedule schedule, const std::vector<DeviceId>& gpus, TaskId task, const Carriers& carriers,
                OnTaskEnd on_end) {
  std::make_shared<RoundRunner>(std::move(schedule), gpus, task, carriers, std::move(on_end))->start_round();
}

}  // namespace icsim
