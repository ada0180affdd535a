#include <algorithm>

#include "icsim/engine/round_sequence.hpp"

namespace icsim {
namespace {

constexpr Seconds no_horizon{std::numeric_limits<double>::infinity()};

/// Splits a software cost by activity. The copying in a kernel's opening counts as wire time, and the rest as
/// latency.
TimeSplit split_of(const Charge& charge) {
  TimeSplit split;
  split[Activity::startup] = charge.fixed;
  split[Activity::wire] = charge.total - charge.fixed;
  return split;
}

/// A position is a point in the repeats of a round sequence, with the time at which it is reached. Each
/// repeat consists of the kernel's opening, the rounds of each line, and the wait for the host to launch the
/// next.
struct Position {
  std::size_t repeats_left = 1;
  Seconds time;
  bool is_open = false;
  std::size_t line = 0;
  std::size_t round = 0;
  Seconds repeat_start;
};

/// Runs a round sequence for one cohort. While the links are free it reserves them and passes whole stretches
/// of rounds at once, using each round's solution on idle links. Otherwise it sends round after round through
/// the network.
class CollectiveExecution : public std::enable_shared_from_this<CollectiveExecution> {
 public:
  CollectiveExecution(const RunContext& context, RoundSequences& sequences, TaskId task, Execution so_far,
                      const Position& position, OnExecuted on_end)
      : context_(context),
        sequences_(sequences),
        task_(task),
        sequence_(&sequences.of(task, so_far.cohort)),
        execution_(std::move(so_far)),
        position_(position),
        on_end_(std::move(on_end)) {}

  void start() {
    alive_ = shared_from_this();
    take_gpus();
    position_.time > context_.clock.now() ? at(position_.time, &CollectiveExecution::next) : next();
  }

 private:
  /// A stretch is the rounds that a reservation covers: those of all lines, or of one, that start before the
  /// horizon.
  struct Stretch {
    std::optional<std::size_t> only_line;
    Seconds horizon = no_horizon;
    /// If this is set, the rounds must also have left the network by the horizon.
    bool ends_by_horizon = false;
  };

  const Costs& costs() const { return context_.platform.software().costs; }
  const std::optional<Kernel>& kernel() const { return sequence_->plan().kernel; }
  const RoundSequence::Line& line_at(const Position& position) const {
    return sequence_->lines()[position.line];
  }

  /// Makes a call later, unless another is asked for in the meantime.
  void at(Seconds time, void (CollectiveExecution::*step)()) {
    context_.clock.at(time, [self = shared_from_this(), step, call = ++calls_] {
      if (self->calls_ == call) (*self.*step)();
    });
  }

  void take_gpus() {
    copying_ = {sequence_->team().cells, sequence_->load(), [this] { follow_operators(); }};
    context_.sharing.begin(copying_);
  }

  void spend(const TimeSplit& split, Execution& execution) const {
    execution.record.split += split;
    for (auto& [gpu, own] : execution.by_gpu) own += split;
  }

  /// Counts the time of some rounds. A GPU spends a round on the latest message that it sent or received, and
  /// then waits.
  void spend_rounds(const RoundTimes& times, const RoundTimes::Slowest& slowest, std::size_t rounds,
                    Execution& execution) const {
    const TimeSplit critical = slowest.critical() * rounds;
    execution.record.split += critical;
    if (critical[Activity::stall] > Seconds())
      add_time(execution.record.stalled_links, slowest.stalled_link, critical[Activity::stall]);
    for (auto& [gpu, sum] : execution.by_gpu) {
      const auto found = times.by_gpu.find(context_.network.footprints().bundles().first_like(gpu));
      TimeSplit own = found != times.by_gpu.end() ? found->second : TimeSplit();
      own[Activity::waiting] += slowest.duration() - own.total();
      sum += own * rounds;
    }
    if (slowest.harm.lost > execution.record.harm.lost) execution.record.harm = slowest.harm;
  }

  /// Passes the opening or the wait for the host, if one comes next. Neither uses the network.
  bool pass_software(Position& position, bool counts) {
    Charge cost;
    if (!position.is_open) {
      position = {position.repeats_left, position.time, true, 0, 0, position.time};
      if (kernel()) cost = opening(costs(), *kernel());
    } else if (position.line == sequence_->lines().size()) {
      const Seconds interval = kernel() ? launch_interval(costs(), *kernel()) : Seconds();
      cost.total = cost.fixed = std::max(Seconds(), interval - (position.time - position.repeat_start));
      position.is_open = false;
      --position.repeats_left;
    } else {
      return false;
    }
    position.time += cost.total;
    if (counts) spend(split_of(cost), execution_);
    return true;
  }

  void count_rounds(Position& position, PacedRound& round, std::size_t rounds, bool counts) {
    position.round += rounds;
    if (position.round < line_at(position).count) return;
    if (counts) sequence_->correct_payload(position.line, round);
    ++position.line;
    position.round = 0;
  }

  void commit(const PacedRound& round, RoundModel::Alone& alone, Seconds each, std::size_t rounds) {
    components::ComponentNetwork& network = context_.network;
    for (const auto& [solved, offset, period, count] : alone.commits)
      network.commit(solved,
                     {position_.time + offset, period, count, each, rounds, context_.in_network(task_)});
    if (alone.correction) network.commit_unseen(alone.correction, rounds);
    network.counts().messages += static_cast<std::int64_t>(rounds * round.messages().represented());
    network.counts().rounds_reused +=
        static_cast<std::int64_t>(rounds) - (std::exchange(alone.has_run, true) ? 0 : 1);
    spend_rounds(alone.times, alone.slowest, rounds, execution_);
  }

  /// Moves a position through the reserved stretch, up to the first round that cannot be committed. If
  /// `counts` is set, the position is the execution's own, and the time and the bytes are counted.
  void pass_stretch(Position& position, bool counts) {
    while (position.repeats_left > 0) {
      if (stretch_.only_line && position.line != *stretch_.only_line) return;
      if (position.time >= stretch_.horizon) return;
      if (pass_software(position, counts)) continue;
      const RoundSequence::Line& line = line_at(position);
      PacedRound& round = stretch_.only_line ? *round_ : *line.round;
      RoundModel::Alone* alone = round.at(slowdown_).alone();
      const Seconds each = alone != nullptr ? alone->slowest.duration() : Seconds();
      // A round cannot be committed if its credits would still be on the links when the next one starts.
      if (alone == nullptr || alone->quiet > each * (1 + 1e-9)) return;
      const Seconds busy = std::max(alone->quiet, each);
      const Seconds room = stretch_.horizon - position.time - (stretch_.ends_by_horizon ? busy : Seconds());
      const std::size_t left = line.count - position.round;
      const std::size_t rounds =
          room >= each * left ? left : static_cast<std::size_t>(std::max(0.0, std::ceil(room / each)));
      if (rounds == 0) return;
      if (counts) commit(round, *alone, each, rounds);
      position.time += each * rounds;
      count_rounds(position, round, rounds, counts);
      if (rounds < left) return;
    }
  }

  Position stretch_end() {
    Position end = position_;
    pass_stretch(end, false);
    return end;
  }

  bool try_reserve(const std::shared_ptr<const Partition::Cells>& cells,
                   std::optional<std::size_t> only_line) {
    reservation_ = {cells, [this] { give_way(); }};
    if (!cells || !context_.network.try_reserve(reservation_)) return false;
    stretch_ = {only_line};
    const Position end = stretch_end();
    is_reserved_ = end.time > position_.time || end.repeats_left == 0;
    is_reserved_ ? at(end.time, &CollectiveExecution::end_reservation)
                 : context_.network.cancel(reservation_);
    return is_reserved_;
  }

  void end_reservation() {
    is_reserved_ = false;
    context_.network.cancel(reservation_);
    pass_stretch(position_, true);
    context_.on_progress(context_.clock.now());
    next();
  }

  /// Gives up the reservation, because another stream wants its links. The round under way is then sent after
  /// all, from its own start.
  void give_way() {
    is_reserved_ = false;
    const Seconds now = context_.clock.now();
    const Seconds horizon = std::exchange(stretch_.horizon, std::min(stretch_.horizon, now));
    stretch_.ends_by_horizon = horizon >= now;
    if (horizon < now) {
      // The stretch was already cut to the rounds that started before its horizon, of which one may be
      // running.
      const Position end = stretch_end();
      stretch_ = {stretch_.only_line, std::min(now, end.time), true};
    }
    pass_stretch(position_, true);
    const bool is_in_round =
        position_.repeats_left > 0 && position_.is_open && position_.line < sequence_->lines().size();
    if (position_.time > now || !is_in_round) return at(position_.time, &CollectiveExecution::next);
    ++calls_;
    if (position_.time == now) slowdown_ = context_.sharing.slowdown_of(copying_);
    send();
  }

  /// Cuts a reservation short when the operators change, because a round is paced by those that run beside it
  /// when it starts.
  void follow_operators() {
    if (!kernel()) return;
    const Seconds now = context_.clock.now();
    const double slowdown = context_.sharing.slowdown_of(copying_);
    if (!is_reserved_ || slowdown == slowdown_ || stretch_.horizon <= now) return;
    stretch_.horizon = now;
    at(stretch_end().time, &CollectiveExecution::end_reservation);
  }

  void next() {
    const bool may_reserve = context_.network.takes_reservations();
    slowdown_ = kernel() ? context_.sharing.slowdown_of(copying_) : 1;
    if (position_.repeats_left == 0) return end();
    if (may_reserve && try_reserve(sequence_->cells(), std::nullopt)) return;
    if (pass_software(position_, true)) return at(position_.time, &CollectiveExecution::next);
    round_ = sequence_->round_of(line_at(position_));
    if (!may_reserve || !try_reserve(round_->at(slowdown_).cells(), position_.line)) send();
  }

  void send() {
    if (line_at(position_).round) round_ = line_at(position_).round;
    sent_ = &round_->at(slowdown_);
    times_ = sent_->no_times();
    const RoundMessages& messages = round_->messages();
    left_ = messages.by_replica();
    has_gone_on_.assign(left_.size(), false);
    replicas_left_ = left_.size() - static_cast<std::size_t>(std::ranges::count(left_, 0));
    awaits_stragglers_ = false;
    context_.network.counts().messages += static_cast<std::int64_t>(messages.represented());
    sent_->send({position_.time, context_.in_network(task_),
                 [this, kept = round_](std::size_t index, const Delivery& delivery, const Route& route) {
                   arrive(index, delivery, route);
                 },
                 [this] { return context_.sharing.slowdown_of(copying_); },
                 [this](std::span<const std::size_t> indices, const Delivery& delivery, const Route& route) {
                   arrive_together(indices, delivery, route);
                 }});
  }

  /// Counts a class of like messages that moved as one *lump*. Lumps keep their replicas in step, so one
  /// message says how long all took.
  void arrive_together(std::span<const std::size_t> indices, const Delivery& delivery, const Route& route) {
    const Seconds elapsed = delivery.time.value_or(context_.clock.now()) - position_.time;
    const RoundMessages& messages = round_->messages();
    for (const std::size_t index : indices.subspan(1)) {
      if (messages.is_drawn(index)) sent_->count(index, elapsed, delivery, route, times_);
      if (--left_[messages.replica_of(index)] == 0) --replicas_left_;
    }
    arrive(indices.front(), delivery, route);
  }

  void arrive(std::size_t index, const Delivery& delivery, const Route& route) {
    const Seconds elapsed = delivery.time.value_or(context_.clock.now()) - position_.time;
    sent_->count(index, elapsed, delivery, route, times_);
    if (--left_[round_->messages().replica_of(index)] > 0) return;
    if (--replicas_left_ == 0) return end_round();
    if (!times_.is_lumped && !std::exchange(awaits_stragglers_, true))
      at(position_.time + elapsed + slack_of(elapsed), &CollectiveExecution::leave_stragglers);
  }

  /// Takes the replicas that have finished the round out of this execution, and gives their state after it.
  std::pair<Execution, Position> take_finished() {
    const Replicas& all = context_.cohorts.replicas(execution_.cohort);
    Replicas finished;
    RoundTimes::Slowest slowest;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (left_[i] > 0 || has_gone_on_[i]) continue;
      has_gone_on_[i] = true;
      finished.push_back(all[i]);
      slowest.take_in(times_.by_replica[i]);
    }
    Execution execution = execution_;
    if (finished.size() < all.size()) {
      execution.cohort = context_.cohorts.of(finished);
      const std::vector<DeviceId>& gpus = sequences_.of(task_, execution.cohort).team().gpus;
      std::erase_if(execution.by_gpu,
                    [&](const auto& entry) { return std::ranges::count(gpus, entry.first) == 0; });
    }
    spend_rounds(times_, slowest, 1, execution);
    Position position = position_;
    position.time += slowest.duration();
    if (const Seconds late = context_.clock.now() - position.time; late > Seconds()) {
      TimeSplit wait;
      wait[slowest.duration() * 1e-9 > late ? Activity::wire : Activity::waiting] = late;
      spend(wait, execution);
      position.time = context_.clock.now();
    }
    count_rounds(position, *round_, 1, finished.size() == all.size());
    return {std::move(execution), position};
  }

  /// Lets the replicas that are done go on as a cohort of their own.
  void leave_stragglers() {
    awaits_stragglers_ = false;
    auto [execution, position] = take_finished();
    std::make_shared<CollectiveExecution>(context_, sequences_, task_, std::move(execution), position,
                                          on_end_)
        ->start();
    Replicas rest;
    for (std::size_t i = 0; i < left_.size(); ++i) {
      if (!has_gone_on_[i]) rest.push_back(context_.cohorts.replicas(execution_.cohort)[i]);
    }
    context_.sharing.end(copying_);
    const GroupId group = std::get<Collective>(context_.program.tasks[task_].work).group;
    copying_.cells = context_.cohorts.team(group, context_.cohorts.of(rest), true).cells;
    context_.sharing.begin(copying_);
  }

  void end_round() {
    const CohortId before = execution_.cohort;
    std::tie(execution_, position_) = take_finished();
    if (execution_.cohort != before) {
      context_.sharing.end(copying_);
      sequence_ = &sequences_.of(task_, execution_.cohort);
      take_gpus();
    }
    context_.on_progress(context_.clock.now());
    at(position_.time, &CollectiveExecution::next);
  }

  void end() {
    const std::shared_ptr<CollectiveExecution> self = std::move(alive_);
    context_.sharing.end(copying_);
    on_end_(std::move(execution_));
  }

  const RunContext& context_;
  RoundSequences& sequences_;
  TaskId task_;
  RoundSequence* sequence_;
  Execution execution_;
  Position position_;
  OnExecuted on_end_;
  std::shared_ptr<CollectiveExecution> alive_;
  std::size_t calls_ = 0;
  GpuSharing::Copying copying_;
  double slowdown_ = 1;

  components::Reservation reservation_;
  bool is_reserved_ = false;
  Stretch stretch_;

  // These describe the round that is being sent. The vectors are indexed by position in the cohort.
  std::shared_ptr<PacedRound> round_;
  RoundModel* sent_ = nullptr;
  RoundTimes times_;
  std::vector<std::size_t> left_;
  std::vector<bool> has_gone_on_;
  std::size_t replicas_left_ = 0;
  bool awaits_stragglers_ = false;
};

}  // namespace

void execute_collective(const RunContext& context, RoundSequences& sequences, TaskId task, CohortId cohort,
                        std::size_t repeats, OnExecuted on_end) {
  Execution execution{cohort};
  const GroupId group = std::get<Collective>(context.program.tasks[task].work).group;
  for (const std::size_t place : sequences.of(task, cohort).team().drawn)
    execution.by_gpu[context.program.groups[group][place]];
  std::make_shared<CollectiveExecution>(context, sequences, task, std::move(execution),
                                        Position{repeats, context.clock.now()}, std::move(on_end))
      ->start();
}

}  // namespace icsim
