#pragma once

#include <map>

#include "icsim/collective/plan.hpp"
#include "icsim/collective/request.hpp"
#include "icsim/engine/collective_run.hpp"
#include "icsim/engine/conditions.hpp"

namespace icsim {

struct TaskRecord {
  Seconds end;
  TimeSplit split;
  /// The task whose end let this one start.
  std::size_t started_by = no_index;
  bool is_memory_bound = false;
  Harm harm;
  /// Of a transfer.
  const Route* route = nullptr;
  /// As in TaskOutcome, if the task is its program's only one.
  std::vector<Bill::Item> bill;
};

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
  const Layout& layout_of(const Collective& collective);
  void start(TaskId id);
  void start(TaskId id, const Compute& compute);
  void start(TaskId id, const Collective& collective);
  void start(TaskId id, const Transfer& transfer);
  void end(TaskId id, const std::vector<DeviceId>& devices, const TaskOutcome& outcome);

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
  std::map<std::pair<GroupId, std::size_t>, Layout> layouts_;
};

}  // namespace icsim
