// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/paced_round.hpp"
#include "icsim/engine/pair_classes.hpp"

namespace icsim {

/// A round sequence is a collective as one cohort runs it: its plan, and its rounds in order. It is made once
/// and run many times.
class RoundSequence {
 public:
  /// A line is a run of like rounds.
  struct Line {
    std::size_t first_round = 0;
    std::size_t count = 1;
    /// This is null if the sequence has too many messages to keep them all.
    std::shared_ptr<PacedRound> round;
  };

  RoundSequence(const RunContext& context, const Collective& collective, const Team& team,
                std::size_t replicas, const Layout& layout, StreamPlan plan);
  RoundSequence(const RoundSequence&) = delete;
  RoundSequence& operator=(const RoundSequence&) = delete;

  const StreamPlan& plan() const { return plan_; }
  const Team& team() const { return ranking_.team; }
  const CopyLoad& load() const { return load_; }
  const std::vector<Line>& lines() const { return lines_; }
  std::shared_ptr<PacedRound> round_of(const Line& line) const;
  /// Gives the cells of links that all the rounds use, or null if the sequence does not keep all its rounds.
  const std::shared_ptr<const Partition::Cells>& cells();
  /// Counts the bytes that a whole line has beyond the repeats of its first round, since like rounds may
  /// differ by a byte.
  void correct_payload(std::size_t line, PacedRound& round);
  /// Gives what the collective asked of the software, or nothing under the ideal stack. One run of it took
  /// `duration`.
  std::optional<CollectiveCosts> bill(Seconds duration) const;

 private:
  void add_lines();
  void add_sampled_waves();

  const RunContext& context_;
  StreamPlan plan_;
  std::optional<LikeParts> like_parts_;
  Ranking ranking_;
  CopyLoad load_;
  std::vector<Line> lines_;
  std::size_t messages_kept_ = 0;
  std::shared_ptr<const Partition::Cells> cells_;
  std::size_t cells_version_ = no_index;
  /// These are keyed by line.
  std::map<std::size_t, std::shared_ptr<components::SolvedBatch>> corrections_;
};

/// Plans a run's collectives, and keeps each round sequence until the last task that could need it has ended.
class RoundSequences {
 public:
  explicit RoundSequences(const RunContext& context);

  RoundSequence& of(TaskId task, CohortId cohort);
  /// Notes that a task has ended for all its replicas. A program's only task keeps its sequence, which the
  /// result describes.
  void finish(TaskId task);

 private:
  /// A kind holds what the tasks that run the same collective share.
  struct Kind {
    std::size_t tasks_left = 0;
    std::map<CohortId, RoundSequence> sequences;
  };

  /// Gives the plan for one copy of the collective's group.
  StreamPlan plan_for(const Collective& collective, const Layout& layout);
  const Layout& layout_of(const Collective& collective, const Team& team);

  const RunContext& context_;
  std::map<std::tuple<GroupId, std::size_t, std::size_t, const Team*>, Layout> layouts_;
  std::unordered_map<std::string, Kind> kinds_;
  /// These are indexed by task, and are null for a task that is no collective.
  std::vector<Kind*> kind_of_;
};

/// Runs a collective `repeats` times. Each round starts when the last message of the one before has arrived.
void execute_collective(const RunContext& context, RoundSequences& sequences, TaskId task, CohortId cohort,
                        std::size_t repeats, OnExecuted on_end);

}  // namespace icsim
