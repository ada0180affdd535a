#include "icsim/engine/engine.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/collective/algorithms.hpp"
#include "icsim/engine/checks.hpp"
#include "icsim/engine/feeding.hpp"
#include "icsim/engine/reliefs.hpp"
#include "icsim/engine/scheduler.hpp"
#include "icsim/engine/simgrid_clock.hpp"

namespace icsim {
namespace {

std::size_t track_capacity(const Platform& platform) {
  constexpr std::size_t least = 32;
  return std::max(least, max_timeline_spans / (platform.channels().size() + platform.gpus().size() + 1));
}

/// On a large platform even short tracks are too many: keeps the first GPUs and the worst links.
void trim_timeline(RunResult& result) {
  std::size_t spans = 0;
  const auto keep_within = [&](std::vector<Span>& track, std::size_t limit) {
    if (spans + track.size() <= limit) {
      spans += track.size();
    } else {
      track = {};
      ++result.tracks_left_out;
    }
  };
  std::size_t link_spans = 0;
  for (const ChannelUse& use : result.channels) link_spans += use.spans.size();
  const std::size_t for_gpus = max_timeline_spans - std::min(link_spans, max_timeline_spans * 3 / 4);
  for (GpuTrack& track : result.gpus) keep_within(track.spans, for_gpus);
  std::erase_if(result.gpus, [](const GpuTrack& track) { return track.spans.empty(); });
  for (const ChannelUse* use : result.worst_channels()) {
    keep_within(result.channels[use - result.channels.data()].spans, max_timeline_spans);
  }
}

void name_victims(const Program& program, const std::vector<TaskRecord>& records, RunResult& result) {
  constexpr std::size_t most_named = 100;
  for (TaskId id = 0; id < program.tasks.size(); ++id) {
    const Harm& harm = records[id].harm;
    if (harm.lost <= result.time / 1000) continue;
    const std::string message =
        harm.from != harm.to ? fmt::format("the message from rank {} to {} of ", harm.from, harm.to) : "";
    result.victims.push_back({message + program.tasks[id].label, harm.root, harm.lost});
  }
  std::ranges::stable_sort(result.victims, std::greater(), &Victim::lost);
  result.victims.resize(std::min(result.victims.size(), most_named));
}

void describe_work(const Platform& platform, const Program& program, const std::vector<TaskRecord>& records,
                   Scheduler& scheduler, RunResult& result) {
  for (TaskId id = 0; id < program.tasks.size(); ++id) {
    const auto* transfer = std::get_if<Transfer>(&program.tasks[id].work);
    if (transfer != nullptr && transfer->is_listed)
      result.transfers.push_back({records[id].end, exit_type(platform, *records[id].route)});
  }
  TaskId next = 0;
  for (const ProgramPart& part : program.parts) {
    PartResult& ran = result.parts.emplace_back(
        PartResult{.name = part.name, .start = part.gate ? scheduler.end_of(*part.gate) : part.at});
    for (; next < part.end; ++next) ran.finish = std::max(ran.finish, scheduler.end_of(next));
  }
  if (program.excerpt) {
    result.excerpt_name = program.excerpt->name;
    result.excerpt_end = records[program.excerpt->last_task].end;
  }
  const auto* collective = std::get_if<Collective>(&program.tasks.front().work);
  if (collective == nullptr || program.tasks.size() > 1) return;
  const Script& script = scheduler.script_of(0);
  const StreamPlan& plan = script.plan();
  const std::size_t ranks = program.groups[collective->group].size();
  const Seconds duration = (result.time - program.tasks.front().not_before) / collective->repeats;
  const Rate algbw = duration > Seconds() ? collective->size / duration : Rate();
  result.collective = {collective->op,
                       ranks,
                       collective->size,
                       std::string(plan.algorithm),
                       algbw,
                       algbw * bus_factor(collective->op, ranks),
                       plan.channels,
                       plan.protocol,
                       script.bill(duration)};
}

RunResult run_on(Clock& clock, Fidelity fidelity, const Platform& platform, Router& router,
                 const Program& program, const Conditions& conditions, const RunSettings& settings,
                 Seconds expected) {
  const TrackBudget budget{settings.timeline ? track_capacity(platform) : 0, settings.focus};
  const auto on_progress = [&](Seconds now) {
    if (settings.on_progress) settings.on_progress(expected > Seconds() ? std::min(now / expected, 0.99) : 0);
  };
  LiveRoutes routes(platform, router, conditions, clock);
  components::ComponentNetwork network(
      {routes.platform(), clock, fidelity, settings.exact, budget, settings.limits, on_progress});
  routes.schedule_events(network);
  GpuSharing sharing(platform, conditions, clock);
  Cohorts cohorts(
      program, sharing,
      settings.timeline ? drawn_gpus(program, conditions) : [](DeviceId /*gpu*/) { return false; });
  const RunContext context{platform, program, conditions, clock,      network,
                           routes,   sharing, cohorts,    on_progress};
  Scheduler scheduler(context, budget);
  scheduler.run();
  ensure(scheduler.is_finished(), "every task ends");

  RunResult result{.description = program.description,
                   .fidelity = fidelity,
                   .stack = conditions.stack,
                   .launch = conditions.launch,
                   .path = routes.first_choice(),
                   .warnings = program.warnings};
  const std::vector<TaskRecord> records = scheduler.take_records();
  network.report(result, std::ranges::max_element(records, {}, &TaskRecord::end)->end);
  const std::vector<TaskId> path = sum_critical_path(program, records, result);
  describe_work(platform, program, records, scheduler, result);
  name_victims(program, records, result);
  mark_feeding(platform, result);
  result.reliefs = infer_reliefs({platform, program, conditions, records, path, result}, router);
  result.rank_reliefs();
  if (settings.timeline) {
    result.gpus = scheduler.take_tracks();
    for (const Task& task : program.tasks) result.task_labels.push_back(task.label);
    trim_timeline(result);
  }
  return result;
}

}  // namespace

RunResult run_program(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings) {
  ensure(!program.tasks.empty(), "a program has a task");
  if (settings.on_warning) warn_of_many_pairs(platform, program, settings);
  Router router(platform);
  const auto run_analytic = [&](const Conditions& under, const RunSettings& with) {
    Clock plain;
    return run_on(plain, Fidelity::analytic, platform, router, program, under, with, {});
  };
  const bool is_analytic = conditions.fidelity == Fidelity::analytic;
  const bool is_textbook = is_analytic && conditions.stack == Stack::ideal;
  Conditions ideal = conditions;
  ideal.stack = Stack::ideal;
  const RunResult textbook =
      settings.textbook && !is_textbook
          ? run_analytic(ideal, {.on_progress = settings.on_progress, .limits = settings.limits})
          : RunResult();
  const auto with_textbook = [&](RunResult result) {
    const RunResult& book = is_textbook ? result : textbook;
    result.textbook = book.time;
    if (result.step && book.step) result.step->textbook = static_cast<const Breakdown&>(*book.step);
    return result;
  };
  if (is_analytic) return with_textbook(run_analytic(conditions, settings));

  if (settings.on_warning) warn_if_long(conditions.fidelity, textbook, settings);
  // SimGrid's tear-down is slow and fails after an error, and the process is about to end.
  static Clock* const simgrid = start_simgrid_clock().release();
  ensure(simgrid->now() == Seconds() && !simgrid->next_instant(), "SimGrid runs once in a process");
  return with_textbook(
      run_on(*simgrid, conditions.fidelity, platform, router, program, conditions, settings, textbook.time));
}

}  // namespace icsim
