// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/chain_run.hpp"

namespace icsim {

/// Models a round whose streams form a *chain*: they send their bytes in slices, and a slice waits for slices
/// of other streams, as in NCCL's ring. The rule for when a slice starts is in software/chain_state.hpp and
/// docs/stacks.md. The round is timed in one of three ways.
///
/// 1. Alone on its links, it needs the network only for one slice of each stream. Every other slice takes as
/// long, and a Timetable then gives the whole. That holds unless streams get in each other's way at some
/// times and not at others, or backlogs grow from slice to slice.
///
/// 2. In those cases, and when it meets other traffic, a ChainRun sends it slice by slice.
///
/// 3. Where the run cannot afford that, each stream keeps to its unhindered timetable, as the paces of the
/// base class say. This omits how one stream's delay holds up the others, so the result is marked as
/// approximate if the network held them up for long.
class ChainModel final : public RoundModel {
 public:
  ChainModel(const RunContext& context, PacedRound& source, const std::vector<HopTimes>& hops,
             std::vector<Pace> paces, Seconds end)
      : RoundModel(context, source.messages(), std::move(paces)),
        source_(source),
        unhindered_(hops),
        unhindered_end_(end) {}

  void send(Sending sending) override;
  Alone* alone() override;

 private:
  /// A sample holds one slice of each stream of a phase, and what the network does with those slices.
  struct Sample {
    std::vector<std::uint32_t> members;
    components::Batch batch;
    std::shared_ptr<components::SolvedBatch> solved;
    /// A slice leaves a backlog in some buffer, so the next one stalls for longer than it did.
    bool leaves_backlog = false;
  };

  std::optional<Alone> solve() override;
  bool measure(Sample& sample);
  void measure_transits_apart(const Sample& sample);
  bool stands_for_all(const Sample& sample, const Timetable& timetable) const;
  Alone by_timetable(const Timetable& timetable);
  void forget_samples();
  std::optional<Alone> at_mean_rates();
  double weighed_slices();
  bool can_afford_slices();
  void send_at_mean_rates(Sending sending);
  ChainStalls commit_until(Seconds start, TaskId task, ChainState& state);

  PacedRound& source_;
  const std::vector<HopTimes>& unhindered_;
  Seconds unhindered_end_;
  // These belong to the latest solution.
  std::vector<Sample> samples_;
  std::vector<HopTimes> measured_;
  /// The timetable was not valid, and the run could still afford to send the slices.
  bool needs_slices_ = false;
};

}  // namespace icsim
