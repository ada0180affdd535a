#pragma once

#include <map>

#include "icsim/collective/plan.hpp"
#include "icsim/collective/request.hpp"
#include "icsim/engine/collective_run.hpp"
#include "icsim/engine/conditions.hpp"
#include "icsim/engine/overlap.hpp"
#include "icsim/engine/task_record.hpp"

namespace icsim {

/// Starts each task of a program when those before it have ended. Ranks are state here, not SimGrid actors.
class TaskRunner {
 public:
  TaskRunner(const Platform& platform, const Program& program, const Conditions& conditions,
             const Carriers& carriers, const TrackBudget& track_budget);

  /// Runs the clock until nothing more can happen.
  void run();
  bool is_finished() const { return tasks_left_ == 0; }
  const std::vector<TaskRecord>& records() const { return records_; }
  std::vector<GpuTrack> take_tracks();
  Plan plan_for(const Collective& collective);

 private:
  struct Layouts {
    /// Of one copy of the group, and the islands of all.
    Layout one;
    Layout all;
  };
  /// Places in a group.
  struct Sample {
    /// A GPU of each kind, and any whose speed changes.
    std::vector<std::size_t> unlike;
    /// Those that have a track.
    std::vector<std::size_t> drawn;
  };

  const Layouts& layouts_of(const Collective& collective);
  void choose_samples();
  Overlap::Work work_of(const Collective& collective, std::size_t channels);
  void run_plan(TaskId id, Plan plan, const Carriers& carriers, OnTaskEnd on_end);
  void start(TaskId id);
  void start(TaskId id, const Compute& compute);
  void start(TaskId id, const Collective& collective);
  void start(TaskId id, const Transfer& transfer);
  void start(TaskId id, const Pause& pause);
  void start_booked(TaskId id, const Collective& collective);
  void start_moved(TaskId id, const Collective& collective, std::size_t repeats);
  void draw(TaskId id, DeviceId gpu, const TimeSplit& split);
  /// Draws a task on the GPUs of a group; those that `by_device` lacks spend the time like `critical`.
  void draw_group(TaskId id, GroupId group, const TaskOutcome& outcome);
  void record(TaskId id, const TaskOutcome& outcome);
  void end(TaskId id);

  const Platform& platform_;
  const Program& program_;
  const Conditions& conditions_;
  /// Of the healthy platform, which is what software plans for.
  Router router_;
  Clock& clock_;
  Carriers carriers_;
  /// By sender.
  std::unordered_map<DeviceId, std::size_t> transfers_sent_;
  TrackBudget track_budget_;
  std::vector<TaskRecord> records_;
  std::vector<std::vector<TaskId>> followers_;
  std::vector<std::size_t> waits_for_;
  std::size_t tasks_left_;
  std::map<DeviceId, SpanTrack> tracks_;
  /// By group and island size.
  std::map<std::pair<GroupId, std::size_t>, Layouts> layouts_;
  /// By group.
  std::vector<Sample> samples_;
  /// By booked operation.
  std::vector<Overlap::Work> booked_work_;
  Overlap overlap_;
};

}  // namespace icsim
