// TaskRunner's part for collectives.
#include <algorithm>
#include <utility>

#include "icsim/engine/task_runner.hpp"

namespace icsim {

const TaskRunner::Layouts& TaskRunner::layouts_of(const Collective& collective) {
  const auto [entry, is_new] = layouts_.try_emplace({collective.group, collective.island_size});
  if (!is_new) return entry->second;
  auto& [one, all] = entry->second;
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  one = lay_out(platform_, router_,
                {gpus.begin(), gpus.begin() + static_cast<std::ptrdiff_t>(gpus.size() / collective.copies)},
                collective.island_size);
  for (std::size_t copy = 0; copy < collective.copies; ++copy)
    std::ranges::copy(one.island_of, std::back_inserter(all.island_of));
  return entry->second;
}

Plan TaskRunner::plan_for(const Collective& collective) {
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  std::size_t launches = conditions_.launch == Launch::graph ? 0 : 1;
  if (conditions_.launch == Launch::one_thread)
    launches = std::ranges::count(gpus, platform_.device(gpus.front()).node,
                                  [&](DeviceId id) { return platform_.device(id).node; });
  return plan_collective({collective, layouts_of(collective).one},
                         {conditions_.stack, platform_.software().tuning, launches});
}

/// While it runs, a collective reads what it sends and writes what it receives, and has a multiprocessor for
/// each channel.
Overlap::Work TaskRunner::work_of(const Collective& collective, std::size_t channels) {
  const Layout& layout = layouts_of(collective).one;
  const Device& gpu = platform_.device(program_.groups[collective.group].front());
  const Rate rate = layout.local.rate > Rate() ? layout.local.rate : layout.network.rate;
  const bool takes_processors = conditions_.stack != Stack::ideal && gpu.multiprocessors > 0;
  return {.group = collective.group,
          .memory_share = gpu.memory_bandwidth ? 2 * (rate / *gpu.memory_bandwidth) : 0,
          .processor_share = takes_processors
                                 ? static_cast<double>(channels) / static_cast<double>(gpu.multiprocessors)
                                 : 0};
}

void TaskRunner::run_plan(TaskId id, Plan plan, const Carriers& carriers, OnTaskEnd on_end) {
  const auto& collective = std::get<Collective>(program_.tasks[id].work);
  const std::vector<DeviceId>& gpus = program_.groups[collective.group];
  for (Phase& phase : plan.phases) {
    if (collective.copies > 1)
      phase.schedule =
          side_by_side(std::move(phase.schedule), gpus.size() / collective.copies, collective.copies);
  }
  run_rounds(std::move(plan), {gpus, layouts_of(collective).all, platform_.software().costs}, id, carriers,
             std::move(on_end));
}

void TaskRunner::start(TaskId id, const Collective& collective) {
  if (carriers_.book != nullptr) return start_booked(id, collective);
  start_moved(id, collective, collective.repeats);
}

void TaskRunner::start_moved(TaskId id, const Collective& collective, std::size_t repeats) {
  Plan plan = plan_for(collective);
  const auto running = overlap_.begin(work_of(collective, plan.channels));
  run_plan(id, std::move(plan), carriers_,
           [this, id, &collective, repeats, running](const TaskOutcome& outcome) {
             overlap_.end(running);
             record(id, outcome);
             draw_group(id, collective.group, outcome);
             repeats > 1 ? start_moved(id, collective, repeats - 1) : end(id);
           });
}

void TaskRunner::start_booked(TaskId id, const Collective& collective) {
  OperationBook::Operation& operation =
      carriers_.book->find(collective, [&](const Carriers& bench, OnTaskEnd on_end) {
        Plan plan = plan_for(collective);
        booked_work_.push_back(work_of(collective, plan.channels));
        run_plan(id, std::move(plan), bench, std::move(on_end));
      });
  Overlap::Work work = booked_work_[operation.index];
  work.operation = &operation;
  const Seconds alone = operation.outcome.critical.total() * collective.repeats;
  overlap_.run(work, alone, [this, id, &collective, &operation, alone, begun = clock_.now()] {
    const Seconds elapsed = clock_.now() - begun;
    const auto stretched = [&](const TimeSplit& once) {
      TimeSplit split = once * collective.repeats;
      split[Activity::wire] += std::max(Seconds(), elapsed - alone);
      return split;
    };
    record(id, {.critical = stretched(operation.outcome.critical), .harm = operation.outcome.harm});
    for (const std::size_t place : samples_[collective.group].drawn)
      draw(id, program_.groups[collective.group][place], stretched(operation.outcome.by_device[place]));
    carriers_.book->book(operation, {begun, elapsed / collective.repeats, collective.repeats, id});
    end(id);
  });
}

}  // namespace icsim
