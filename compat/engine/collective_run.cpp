#include "icsim/engine/collective_run.hpp"

#include <memory>
#include <utility>

#include "icsim/engine/round.hpp"
#include "icsim/engine/shortcuts/replayer.hpp"

namespace icsim {
namespace {

class RoundRunner : public std::enable_shared_from_this<RoundRunner> {
 public:
  RoundRunner(Plan plan, const Members& members, TaskId task, const Carriers& carriers, OnTaskEnd on_end)
      : plan_(std::move(plan)),
        costs_(members.costs),
        round_(members.gpus, members.layout, task),
        carriers_(carriers),
        on_end_(std::move(on_end)),
        outcome_{.by_device = std::vector<TimeSplit>(members.gpus.size())} {}

  void start() {
    if (!plan_.kernel) return start_round();
    const Charge cost = opening(costs_, *plan_.kernel);
    outcome_.add_for_all(RoundTally().surcharge(cost));
    after(cost.total, &RoundRunner::start_round);
  }

 private:
  const Phase& phase() const { return plan_.phases[phase_]; }

  void after(Seconds delay, void (RoundRunner::*step)()) {
    carriers_.clock.at(carriers_.clock.now() + delay, [self = shared_from_this(), step] { (*self.*step)(); });
  }

  bool load_next_round() {
    for (; phase_ < plan_.phases.size(); ++phase_, index_ = 0) {
      for (; index_ < phase().schedule.rounds; ++index_) {
        round_.load(phase().schedule, index_);
        if (!round_.messages().empty()) return true;
      }
    }
    return false;
  }

  Charge charge_for(const RoundTally& tally) const {
    return plan_.kernel ? charge(costs_, *plan_.kernel, phase().effort, tally.wire_times())
                        : Charge{tally.duration()};
  }

  void start_round() {
    if (!load_next_round()) return wait_for_host();
    const auto length_of = [this](const RoundTally& tally) { return charge_for(tally).total; };
    const Replayer::Replayed replayed =
        carriers_.replayer != nullptr
            ? carriers_.replayer->replay(round_, phase().schedule, index_, length_of)
            : Replayer::Replayed();
    if (replayed.rounds > 0) return end_rounds(*replayed.tally, replayed.rounds, {});

    while_moving_ = shared_from_this();
    messages_left_ = round_.messages().size();
    round_.for_each_parcel(messages_left_, [this](const Message& message, const Parcel& parcel) {
      carriers_.courier.send(parcel, [this, &message](const Arrival& arrival) { arrive(message, arrival); });
    });
  }

  void arrive(const Message& message, const Arrival& arrival) {
    tally_.count(round_, message, arrival);
    if (--messages_left_ > 0) return;
    const RoundTally tally = std::exchange(tally_, {});
    end_rounds(tally, 1, tally.duration());
    while_moving_.reset();
  }

  void end_rounds(const RoundTally& tally, std::size_t rounds, Seconds already_spent) {
    const Charge each = charge_for(tally);
    tally.add_to(outcome_, rounds);
    if (plan_.kernel) {
      outcome_.add_for_all(tally.surcharge(each) * rounds);
      outcome_.bill.push_back({phase().effort, tally.wire_times(), rounds});
    }
    index_ += rounds;
    after(each.total * rounds - already_spent, &RoundRunner::start_round);
  }

  void wait_for_host() {
    const Seconds wait =
        plan_.kernel ? launch_interval(costs_, *plan_.kernel) - outcome_.critical.total() : Seconds();
    if (wait <= Seconds()) return end();
    outcome_.add_for_all(RoundTally().surcharge({wait, wait}));
    after(wait, &RoundRunner::end);
  }

  void end() { on_end_(outcome_); }

  Plan plan_;
  const Costs& costs_;
  Round round_;
  Carriers carriers_;
  OnTaskEnd on_end_;
  TaskOutcome outcome_;
  std::size_t phase_ = 0;
  std::size_t index_ = 0;
  std::size_t messages_left_ = 0;
  RoundTally tally_;
  /// Keeps it alive.
  std::shared_ptr<RoundRunner> while_moving_;
};

}  // namespace

void run_rounds(Plan plan, const Members& members, TaskId task, const Carriers& carriers, OnTaskEnd on_end) {
  std::make_shared<RoundRunner>(std::move(plan), members, task, carriers, std::move(on_end))->start();
}

}  // namespace icsim
