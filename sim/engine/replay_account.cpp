#include "icsim/engine/replay_account.hpp"

#include <fmt/format.h>

namespace icsim {
namespace {

ReplayResult account_for(const Replay& replay, std::span<const Task> tasks,
                         std::span<const TaskRecord> records, Seconds start, Seconds end) {
  ReplayAccountant accountant(replay.task_ends.size());
  TaskId id = replay.meetings.size();
  for (std::size_t rank = 0; rank < replay.task_ends.size(); ++rank) {
    for (; id < replay.task_ends[rank]; ++id) {
      const TaskRecord& record = records[id];
      if (std::holds_alternative<Compute>(tasks[id].work))
        accountant.add(rank, RankTimes::compute, record.end - record.split[Activity::compute], record.end);
    }
  }
  std::vector<ReplayAccountant::Visit> visits;
  for (const Replay::Meeting& meeting : replay.meetings) {
    visits.clear();
    for (const auto& [rank, arrival] : meeting.arrivals)
      visits.push_back({rank, records[arrival].end, records[meeting.task].end});
    accountant.add(meeting, visits);
  }
  ReplayResult result = replay.result;
  result.replayed = accountant.finish(start, end);
  return result;
}

/// Adds the reliefs of one trace. `key` is the path of its workload in the scenario, and its tasks are those
/// from `first` on.
void add_reliefs(const FinishedRun& run, const Replay& replay, const ReplayResult& result,
                 const std::string& key, TaskId first, std::vector<Relief>& reliefs) {
  Seconds compute;
  Seconds gaps;
  for (const TaskId id : run.path) {
    if (id < first + replay.meetings.size() || id >= first + replay.task_ends.back()) continue;
    compute += run.records[id].split[Activity::compute];
    gaps += run.records[id].split[Activity::waiting];
  }
  if (compute > Seconds())
    reliefs.push_back({{Limit::Kind::recorded_kernels},
                       "halve the time of the recorded kernels",
                       fmt::format("{}.scale={}", key, replay.scale / 2),
                       compute / 2,
                       compute / 2});
  if (gaps > Seconds())
    reliefs.push_back({{Limit::Kind::host},
                       "halve the host's gaps",
                       fmt::format("{}.host_scale={}", key, replay.host_scale / 2),
                       gaps / 2,
                       gaps / 2});
  const std::vector<std::size_t> stragglers = result.replayed.stragglers();
  if (stragglers.empty()) return;
  std::vector<std::size_t> ranks;
  Seconds caused;
  for (const std::size_t place : stragglers) {
    if (replay.has_messages[place]) return;
    ranks.push_back(result.ranks[place].rank);
    caused += result.replayed.ranks[place].caused_wait;
  }
  const std::string change =
      fmt::format("make rank{} {} like the others", ranks.size() > 1 ? "s" : "", fmt::join(ranks, ", "));
  ranks.insert(ranks.end(), replay.without.begin(), replay.without.end());
  // When one rank is no longer the last, the next may be nearly as late.
  reliefs.push_back({{.kind = Limit::Kind::straggler, .device = result.ranks[stragglers.front()].device},
                     change,
                     fmt::format("{}.without=[{}]", key, fmt::join(ranks, ",")),
                     std::min(caused, compute + gaps) / 2,
                     compute + gaps});
}

TaskId first_task_of(const ProgramPart& part) { return part.end - part.replay->task_ends.back(); }

}  // namespace

void account_for_replays(const Program& program, const std::vector<TaskRecord>& records, RunResult& result) {
  if (program.replay) result.replay = account_for(*program.replay, program.tasks, records, {}, result.time);
  for (std::size_t i = 0; i < program.parts.size(); ++i) {
    const ProgramPart& part = program.parts[i];
    PartResult& ran = result.parts[i];
    if (part.replay)
      ran.replay = account_for(*part.replay, std::span(program.tasks).subspan(first_task_of(part)),
                               std::span(records).subspan(first_task_of(part)), ran.start, ran.finish);
  }
}

std::vector<Relief> replay_reliefs(const FinishedRun& run) {
  std::vector<Relief> reliefs;
  if (run.result.replay) add_reliefs(run, *run.program.replay, *run.result.replay, "workload", 0, reliefs);
  for (std::size_t i = 0; i < run.result.parts.size(); ++i) {
    const ProgramPart& part = run.program.parts[i];
    if (const std::optional<ReplayResult>& result = run.result.parts[i].replay)
      add_reliefs(run, *part.replay, *result, fmt::format("workload.workloads.{}", i), first_task_of(part),
                  reliefs);
  }
  return reliefs;
}

}  // namespace icsim
