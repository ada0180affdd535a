// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/round_sequence.hpp"

namespace icsim {

/// Starts each task of a program, for each cohort of replicas, when the tasks before it have ended. Ranks are
/// plain state here, because a SimGrid actor for each would limit a run to a few thousand.
class Scheduler {
 public:
  /// Each track of a GPU gets `track_budget`.
  Scheduler(const RunContext& context, const TrackBudget& track_budget);

  /// A dynamic workload may set these hooks.
  struct Hooks {
    /// This is told of each task that starts for a cohort. If it returns true, it runs the task itself.
    std::function<bool(TaskId, const OnExecuted&)> on_start;
    std::function<void(TaskId)> on_end;
  };
  Hooks hooks;

  /// Schedules the tasks that wait for no other.
  void start();
  bool is_finished() const { return tasks_left_ == 0; }
  /// Gives one record for each task. Where replicas fell out of step, the record is that of the ones on the
  /// critical path.
  std::vector<TaskRecord> take_records();
  /// Gives the time at which a task ended for all its replicas.
  Seconds end_of(TaskId task) const { return states_[task].end; }
  /// Gives what each GPU that the timeline shows has done.
  std::map<DeviceId, GpuTimeline> take_timelines();
  const RoundSequence& sequence_of(TaskId task) {
    return sequences_.of(task, context_.cohorts.whole(context_.program.tasks[task].replicas));
  }

 private:
  struct State {
    /// All replicas wait for this many tasks, unless `waits_by_replica` has the task.
    std::uint32_t waits = 0;
    std::uint32_t replicas_left = 0;
    Seconds end;
    /// This is the index of the task's latest entry in `ended_`.
    std::size_t ended = no_index;
  };
  struct Ended {
    TaskId task = 0;
    CohortId cohort = 0;
    /// The record's `started_by` is an index into `ended_` here, and not a task.
    TaskRecord record;
  };

  void release(TaskId id, CohortId cohort, std::size_t started_by);
  void start(TaskId id, CohortId cohort, const TaskRecord& so_far);
  /// Gives the queue of an operator that has one. The first task in a queue is running.
  std::deque<TaskId>* queue_of(TaskId id);
  void start_collective(TaskId id, CohortId cohort, const TaskRecord& so_far, std::size_t repeats);
  void pause(TaskId id, CohortId cohort, OnExecuted on_end);
  std::vector<DeviceId> drawn_in(TaskId pause, CohortId cohort);
  /// The timeline shows a host's launching only where the GPUs have run out of work and wait for it.
  void draw_wait_for_host(TaskId launching, CohortId cohort);
  /// The timeline shows each rank of a trace waiting from its arrival until the collective starts.
  void draw_wait_for_others(TaskId collective);
  void draw(TaskId id, const Execution& execution);
  void end(TaskId id, const TaskRecord& so_far, Execution execution);
  void tell(TaskId follower, std::optional<CohortId> cohort);

  const RunContext& context_;
  const std::vector<Task>& tasks_;
  TrackBudget track_budget_;
  RoundSequences sequences_;
  std::vector<State> states_;
  std::unordered_map<TaskId, std::vector<std::uint32_t>> waits_by_replica_;
  std::vector<std::vector<TaskId>> followers_;
  std::map<std::pair<GroupId, std::uint16_t>, std::deque<TaskId>> queues_;
  std::size_t tasks_left_;
  std::deque<Ended> ended_;
  /// Each GPU that the timeline shows ended the last task on its main track at this time.
  std::unordered_map<DeviceId, Seconds> idle_since_;
  /// This counts the transfers of each sender.
  std::unordered_map<DeviceId, std::size_t> transfers_sent_;
  /// These are keyed by GPU, and by whether the tasks run beside its compute.
  std::map<std::pair<DeviceId, bool>, SpanTrack> tracks_;
};

/// Says which GPUs the timeline shows. Of a large stage these are the first few, since the others do the
/// same, and any whose speed changes.
std::function<bool(DeviceId)> drawn_gpus(const Program& program, const Conditions& conditions);

}  // namespace icsim
