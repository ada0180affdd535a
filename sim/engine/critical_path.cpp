#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "icsim/engine/task_record.hpp"

namespace icsim {
namespace {

std::optional<ComputeKind> compute_kind(const Task& task) {
  if (const auto* compute = std::get_if<Compute>(&task.work)) return compute->kind;
  const auto* pause = std::get_if<Pause>(&task.work);
  return pause != nullptr && !pause->is_communication ? std::optional(ComputeKind::other) : std::nullopt;
}

/// Gives how long a task's GPUs stood idle until the host had launched the layers before it.
Seconds wait_for_host(const Program& program, const std::vector<TaskRecord>& records, const Task& task) {
  Seconds ready;
  Seconds launched;
  for (const TaskId id : task.after) {
    const Task& earlier = program.tasks[id];
    if (earlier.is_launching()) launched = std::max(launched, records[id].end);
    if (!earlier.overlaps && earlier.stage == task.stage) ready = std::max(ready, records[id].end);
  }
  return std::max(Seconds(), launched - ready);
}

/// Divides a step's time by what its busiest stage does: it computes, communicates, or waits for the other
/// stages.
void break_down(const Program& program, const std::vector<TaskRecord>& records, Seconds time,
                StepResult& step) {
  struct Stage : Breakdown {
    Seconds beside;
    Seconds busy;
    Seconds exposed;
    /// The host launched the present pass in this task.
    TaskId launch = no_index;
    Seconds behind_host;
  };
  std::vector<Stage> stages(std::max<std::size_t>(1, program.stage_memory.size()));
  std::unordered_map<TaskId, Seconds> communication_by_launch;
  for (TaskId id = 0; id < records.size(); ++id) {
    const Task& task = program.tasks[id];
    Stage& stage = stages[task.stage];
    if (task.is_launching()) {
      stage.launch = id;
      continue;
    }
    const std::optional<ComputeKind> kind = compute_kind(task);
    const Seconds spent = records[id].split.total();
    (kind            ? stage.compute.at(static_cast<std::size_t>(*kind))
     : task.overlaps ? stage.beside
                     : stage.communication) += spent;
    if (task.overlaps) continue;
    const Seconds exposed = wait_for_communication(program, records, task);
    const Seconds launching = wait_for_host(program, records, task);
    // A pass that waits for its host would be no shorter without its communication, so that counts as hidden.
    Seconds hidden;
    for (const TaskId earlier : std::span(task.after).first(launching > Seconds() ? task.after.size() : 0))
      hidden += std::exchange(communication_by_launch[earlier], {});
    communication_by_launch[stage.launch] += exposed + (kind ? Seconds() : spent);
    stage.behind_host += hidden;
    stage.compute.at(static_cast<std::size_t>(ComputeKind::other)) += launching + hidden;
    stage.busy += spent + launching;
    stage.exposed += exposed - hidden;
  }
  const Stage& busiest = *std::ranges::max_element(stages, {}, &Stage::busy);
  const Seconds left = time - busiest.compute[0] - busiest.compute[1] - busiest.compute[2];
  // A step without communication leaves only a rounding error over, which is dropped.
  const Seconds rest = left > time * 1e-11 ? left : Seconds();
  step.compute = busiest.compute;
  step.communication = stages.size() == 1 ? rest : std::min(rest, busiest.communication + busiest.exposed);
  step.bubble = rest - step.communication;
  if (busiest.beside + busiest.behind_host > Seconds())
    step.hidden_communication =
        std::max(Seconds(), busiest.communication + busiest.beside - step.communication);
}

std::vector<CriticalOperation> operations_on(const Program& program, const std::vector<TaskRecord>& records,
                                             const std::vector<TaskId>& path) {
  std::vector<CriticalOperation> operations;
  for (const TaskId id : path) {
    const Task& task = program.tasks[id];
    auto known = std::ranges::find(operations, task.operation, &CriticalOperation::name);
    if (known == operations.end()) known = operations.insert(known, {std::string(task.operation)});
    const auto* collective = std::get_if<Collective>(&task.work);
    known->count += collective != nullptr ? collective->repeats : 1;
    known->time += records[id].split.total();
  }
  std::erase_if(operations, [](const CriticalOperation& operation) { return operation.time == Seconds(); });
  std::ranges::stable_sort(operations, std::greater(), &CriticalOperation::time);
  return operations;
}

}  // namespace

Seconds wait_for_communication(const Program& program, const std::vector<TaskRecord>& records,
                               const Task& task) {
  Seconds ready;
  Seconds beside;
  Seconds arrival;
  Seconds travel;
  for (const TaskId id : task.after) {
    const Task& earlier = program.tasks[id];
    Seconds& latest = earlier.stage != task.stage                   ? arrival
                      : earlier.overlaps && !earlier.is_launching() ? beside
                                                                    : ready;
    latest = std::max(latest, records[id].end);
    if (earlier.stage != task.stage) travel = std::max(travel, records[id].split.total());
  }
  // Before its first task, a stage waits for the pipeline to fill in any case.
  return std::max(Seconds(), beside - (ready > Seconds() ? ready : arrival)) +
         std::clamp(arrival - std::max(ready, beside), Seconds(), travel);
}

std::vector<TaskId> sum_critical_path(const Program& program, const std::vector<TaskRecord>& records,
                                      RunResult& result) {
  const auto last = std::ranges::max_element(records, {}, &TaskRecord::end);
  result.time = last->end;
  std::vector<TaskId> path;
  for (auto id = static_cast<TaskId>(last - records.begin()); id != no_index; id = records[id].started_by) {
    path.push_back(id);
    result.split += records[id].split;
  }
  if (program.memory) {
    StepResult& step = result.step.emplace();
    break_down(program, records, result.time, step);
    step.memory = *program.memory;
    step.stage_memory = program.stage_memory;
    step.facts = program.facts;
    step.critical = operations_on(program, records, path);
  }
  return path;
}

}  // namespace icsim
