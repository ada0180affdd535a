#include <algorithm>
#include <map>

#include "icsim/engine/task_record.hpp"

namespace icsim {
namespace {

Limit busiest_channel(const RunResult& result) {
  if (result.channels.empty()) return {};
  return {Limit::Kind::bandwidth, std::ranges::max_element(result.channels, {}, &ChannelUse::busy)->channel};
}

/// The root of the worst link's stalls: a buffer too small, or else a port with more to send than it can.
Limit root_of_stalls(const RunResult& result) {
  const std::vector<const ChannelUse*> worst = result.worst_channels();
  if (worst.empty() || worst.front()->causes.empty()) return busiest_channel(result);
  const std::size_t root = worst.front()->causes.front().root;
  const ChannelUse* use = result.use_of(root);
  const bool lacks_buffer =
      root == worst.front()->channel || (use != nullptr && use->stalled_by_buffer() > use->busy / 100);
  return {lacks_buffer ? Limit::Kind::buffer : Limit::Kind::bandwidth, root};
}

/// The wire time on the critical path that software, and not a link, may have set.
struct Pacing {
  Seconds by_collectives;
  Seconds by_caps;

  void count(const Task& task, const TimeSplit& split) {
    const Seconds wire = split[Activity::wire];
    const auto* transfer = std::get_if<Transfer>(&task.work);
    if (transfer == nullptr) by_collectives += wire;
    if (transfer != nullptr && transfer->rate && transfer->size / *transfer->rate > wire * 0.9)
      by_caps += wire;
  }
};

Limit find_limit(const RunResult& result, Limit::Kind of_compute, const Pacing& pacing) {
  if (result.time == Seconds()) return {};
  switch (result.split.largest()) {
    case Activity::compute:
      return {of_compute};
    case Activity::startup:
      return {Limit::Kind::latency};
    case Activity::waiting:
      return {Limit::Kind::start_time};
    case Activity::wire:
    case Activity::stall:
      break;
  }
  // While a window is too small, a faster wire would only wait longer.
  const bool stalls_matter = result.split[Activity::stall] > result.split[Activity::wire] / 50;
  if (stalls_matter) return root_of_stalls(result);
  const Seconds half = result.split[Activity::wire] / 2;
  if (pacing.by_caps > half) return {Limit::Kind::sender_rate};
  const Limit busiest = busiest_channel(result);
  const ChannelUse* use = result.use_of(busiest.channel);
  const bool links_have_time = result.stack != Stack::ideal && pacing.by_collectives > half &&
                               use != nullptr && use->busy < result.split[Activity::wire] * 0.6;
  return links_have_time ? Limit{Limit::Kind::channels, busiest.channel} : busiest;
}

std::optional<ComputeKind> compute_kind(const Task& task) {
  if (const auto* compute = std::get_if<Compute>(&task.work)) return compute->kind;
  const auto* pause = std::get_if<Pause>(&task.work);
  return pause != nullptr && !pause->is_communication ? std::optional(ComputeKind::other) : std::nullopt;
}

/// How long a task waited for communication that ran beside its stage, or that was on its way from another.
Seconds wait_for_communication(const Program& program, const std::vector<TaskRecord>& records,
                               const Task& task) {
  Seconds ready;
  Seconds beside;
  Seconds arrival;
  Seconds travel;
  for (const TaskId id : task.after) {
    const Task& earlier = program.tasks[id];
    Seconds& latest = earlier.stage != task.stage ? arrival : earlier.overlaps ? beside : ready;
    latest = std::max(latest, records[id].end);
    if (earlier.stage != task.stage) travel = std::max(travel, records[id].split.total());
  }
  // Before its first task, a stage waits for the pipeline to fill in any case.
  return std::max(Seconds(), beside - (ready > Seconds() ? ready : arrival)) +
         std::clamp(arrival - std::max(ready, beside), Seconds(), travel);
}

/// The busiest stage computes, communicates, or waits for the other stages.
void break_down(const Program& program, const std::vector<TaskRecord>& records, Seconds time,
                StepResult& step) {
  struct Stage : Breakdown {
    Seconds beside;
    Seconds busy;
    Seconds exposed;
  };
  std::vector<Stage> stages(std::max<std::size_t>(1, program.stage_memory.size()));
  for (TaskId id = 0; id < records.size(); ++id) {
    const Task& task = program.tasks[id];
    Stage& stage = stages[task.stage];
    const std::optional<ComputeKind> kind = compute_kind(task);
    const Seconds spent = records[id].split.total();
    (kind            ? stage.compute.at(static_cast<std::size_t>(*kind))
     : task.overlaps ? stage.beside
                     : stage.communication) += spent;
    if (task.overlaps) continue;
    stage.busy += spent;
    stage.exposed += wait_for_communication(program, records, task);
  }
  const Stage& busiest = *std::ranges::max_element(stages, {}, &Stage::busy);
  const Seconds rest =
      std::max(Seconds(), time - busiest.compute[0] - busiest.compute[1] - busiest.compute[2]);
  step.compute = busiest.compute;
  step.communication = stages.size() == 1 ? rest : std::min(rest, busiest.communication + busiest.exposed);
  step.bubble = rest - step.communication;
  if (busiest.beside > Seconds())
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

void trace_critical_path(const Program& program, const std::vector<TaskRecord>& records, RunResult& result) {
  const auto last = std::ranges::max_element(records, {}, &TaskRecord::end);
  result.time = last->end;
  std::vector<TaskId> path;
  Pacing pacing;
  std::map<Limit::Kind, Seconds> by_limit{{Limit::Kind::memory_bandwidth, {}}};
  for (auto id = static_cast<TaskId>(last - records.begin()); id != no_index; id = records[id].started_by) {
    path.push_back(id);
    pacing.count(program.tasks[id], records[id].split);
    result.split += records[id].split;
    if (records[id].limit != Limit::Kind::none) by_limit[records[id].limit] += records[id].split.total();
  }
  if (program.memory) {
    StepResult& step = result.step.emplace();
    break_down(program, records, result.time, step);
    step.memory = *program.memory;
    step.stage_memory = program.stage_memory;
    step.facts = program.facts;
    step.critical = operations_on(program, records, path);
  }
  result.limit = find_limit(
      result, std::ranges::max_element(by_limit, {}, [](const auto& entry) { return entry.second; })->first,
      pacing);
}

}  // namespace icsim
