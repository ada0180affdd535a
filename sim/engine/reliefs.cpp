#include "icsim/engine/reliefs.hpp"

#include <algorithm>

#include "icsim/engine/replay_account.hpp"

namespace icsim {
namespace {

/// Says whether a task is a trace's kernel or gap, which have reliefs of their own.
bool is_replayed(const Task& task) {
  const auto* compute = std::get_if<Compute>(&task.work);
  return (compute != nullptr && compute->is_recorded) || task.is_arrival();
}

/// Adds the reliefs of times that the scenario states. They have no --set, since halving such a time would
/// ask another question.
void add_stated_times(const FinishedRun& run, std::vector<Relief>& reliefs) {
  Seconds before_starts;
  Seconds given;
  for (const TaskId id : run.path) {
    const Task& task = run.program.tasks[id];
    const TaskRecord& record = run.records[id];
    if (is_replayed(task)) continue;
    const Seconds waiting = record.split[Activity::waiting];
    before_starts += std::min(task.not_before, waiting);
    if ((std::holds_alternative<Pause>(task.work) && !task.is_launching()) ||
        record.limit == Limit::Kind::given_time)
      given += record.split.total() - waiting;
  }
  for (const auto& [kind, time] :
       {std::pair(Limit::Kind::start_time, before_starts), std::pair(Limit::Kind::given_time, given)}) {
    if (time > Seconds()) reliefs.push_back({.limit = {kind}, .saving = time / 2, .most = time / 2});
  }
}

}  // namespace

Seconds time_under(const Events::Fault& fault, Seconds from, Seconds until) {
  return std::max(Seconds(), std::min(fault.until, until) - std::max(fault.from, from));
}

std::vector<const Events::Fault*> worst_faults(const FinishedRun& run) {
  constexpr std::size_t most_faults = 8;
  const auto harm = [&](const Events::Fault* fault) {
    return time_under(*fault, {}, run.result.time) * (1 - fault->speed);
  };
  const auto carried_data = [&](std::size_t link) {
    return run.result.use_of(2 * link) != nullptr || run.result.use_of(2 * link + 1) != nullptr;
  };
  std::vector<const Events::Fault*> faults;
  for (const Events::Fault& fault : run.conditions.events.faults) {
    if (harm(&fault) > Seconds() && (!fault.gpus.empty() || std::ranges::any_of(fault.links, carried_data)))
      faults.push_back(&fault);
  }
  std::ranges::stable_sort(faults, std::greater(), harm);
  faults.resize(std::min(faults.size(), most_faults));
  return faults;
}

std::vector<Relief> infer_reliefs(const FinishedRun& run, Router& router) {
  std::vector<Relief> reliefs = network_reliefs(run, router);
  std::ranges::move(compute_reliefs(run), std::back_inserter(reliefs));
  std::ranges::move(replay_reliefs(run), std::back_inserter(reliefs));
  add_stated_times(run, reliefs);
  return reliefs;
}

}  // namespace icsim
