#include "icsim/engine/engine.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/collective/algorithms.hpp"
#include "icsim/engine/all_pairs.hpp"
#include "icsim/engine/dynamic_workload.hpp"
#include "icsim/engine/feeding.hpp"
#include "icsim/engine/forecast.hpp"
#include "icsim/engine/reliefs.hpp"
#include "icsim/engine/replay_account.hpp"
#include "icsim/engine/run_timeline.hpp"
#include "icsim/engine/scheduler.hpp"
#include "icsim/engine/simgrid_clock.hpp"
#include "icsim/engine/stalls.hpp"

namespace icsim {
namespace {

/// Gives the budget of each link's track of packets.
TrackBudget budget_of_links(const Platform& platform, const RunSettings& settings) {
  constexpr std::size_t least = 32;
  const std::size_t each = max_timeline_spans / (platform.channels().size() + platform.gpus().size() + 1);
  return {settings.timeline ? std::max(least, each) : 0, settings.focus};
}

/// Gives the budget of each GPU's track. The timelines of like GPUs are kept only once in the end, so each
/// can have far more room than a link.
TrackBudget budget_of_gpus(const Platform& platform, const RunSettings& settings,
                           const std::function<bool(DeviceId)>& is_drawn) {
  constexpr std::size_t least = 32;
  constexpr std::size_t most_in_all = 600'000;
  const auto drawn = static_cast<std::size_t>(std::ranges::count_if(platform.gpus(), is_drawn));
  return {settings.timeline ? std::max(least, most_in_all / (drawn + 1)) : 0, settings.focus};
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
  const RoundSequence& sequence = scheduler.sequence_of(0);
  const StreamPlan& plan = sequence.plan();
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
                       sequence.bill(duration)};
}

/// The textbook's run and the real one share these.
struct Common {
  const Platform& platform;
  const Program& program;
  Router& router;
  DynamicWorkload& dynamic_workload;
  const AllPairs* pattern = nullptr;
  Operations operations{program};
};

/// Gives the pattern if the run can take it, and rejects one that would have too many pairs to list.
const AllPairs* pattern_for(const Common& common, const Conditions& conditions, const RunSettings& settings) {
  const auto* collective = std::get_if<Collective>(&common.program.tasks.front().work);
  if (collective == nullptr || !sends_between_all_pairs(*collective)) return nullptr;
  const bool lists = settings.exact || conditions.fidelity == Fidelity::flow || common.pattern == nullptr;
  if (lists) check_listing(common.program, *collective, "its pairs do not fall into a few classes");
  return !lists && sends_all_at_once(*collective, conditions.stack) ? common.pattern : nullptr;
}

RunResult run_on(Clock& clock, const Common& common, const Conditions& conditions,
                 const RunSettings& settings, Account account, Seconds expected = {}) {
  const Fidelity fidelity = conditions.fidelity;
  const Platform& platform = common.platform;
  const Program& program = common.program;
  Router& router = common.router;
  const AllPairs* pattern = pattern_for(common, conditions, settings);
  const Bundles* classes = pattern != nullptr ? &pattern->parts.classes() : nullptr;
  const auto on_progress = [&](Seconds now) {
    if (settings.on_progress) settings.on_progress(expected > Seconds() ? std::min(now / expected, 0.99) : 0);
  };
  LiveRoutes routes(platform, router, conditions, clock, classes);
  const bool has_control = platform.has_congestion_control() && fidelity == Fidelity::packet;
  const bool keeps_connections = has_control && can_afford_connections(platform, program, conditions);
  components::ComponentNetwork network({routes.platform(), classes != nullptr ? *classes : router.bundles(),
                                        clock, fidelity, settings.exact, budget_of_links(platform, settings),
                                        settings.limits, on_progress, common.operations.leaders,
                                        keeps_connections});
  if (has_control && !keeps_connections && !settings.exact)
    network.budget().admit(components::fresh_connections);
  if (pattern != nullptr && pattern->may_form_convoys && fidelity == Fidelity::packet)
    network.budget().admit(components::rates_in_place_of_packets("packets may arrive in convoys"));
  routes.schedule_events(network);
  GpuSharing sharing(platform, conditions, clock);
  const auto is_drawn =
      settings.timeline ? drawn_gpus(program, conditions) : [](DeviceId /*gpu*/) { return false; };
  Cohorts cohorts(program, sharing, is_drawn);
  const RunContext context{platform, program, conditions, clock,       network,
                           routes,   sharing, cohorts,    on_progress, pattern};
  Scheduler scheduler(context, budget_of_gpus(platform, settings, is_drawn));
  DynamicWorkload& dynamic_workload = common.dynamic_workload;
  dynamic_workload.join(context, scheduler);
  scheduler.start();
  clock.run();
  if (!scheduler.is_finished()) {
    dynamic_workload.give_up();
    clock.run();
  }
  ensure(scheduler.is_finished(), "every task ends");

  RunResult result{.description = program.description,
                   .fidelity = fidelity,
                   .stack = conditions.stack,
                   .launch = conditions.launch,
                   .path = routes.first_choice(),
                   .warnings = program.warnings,
                   .notes = program.notes};
  std::vector<TaskRecord> records = scheduler.take_records();
  dynamic_workload.amend(records);
  const std::vector<TaskId> path = sum_critical_path(program, records, result);
  if (account == Account::times_only) return result;
  network.report(result, result.time);
  dynamic_workload.add_counters(result);
  result.operations = common.operations.names;
  name_victims(program, records, result);
  mark_feeding(platform, result);
  result.stalls = find_stalls(platform, program, common.operations, records, path, result);
  if (account == Account::links) return result;
  describe_work(platform, program, records, scheduler, result);
  account_for_replays(program, records, result);
  const FinishedRun run{platform, program, conditions, records, path, result};
  result.reliefs = infer_reliefs(run, router);
  result.rank_reliefs();
  if (settings.timeline) {
    const auto source = [&](std::span<const ChannelId> channels, Recording& recording) {
      network.record(channels, recording);
      dynamic_workload.add_tracks(recording);
    };
    std::map<DeviceId, GpuTimeline> timelines = scheduler.take_timelines();
    dynamic_workload.add_timelines(timelines);
    add_timeline(run, common.operations, std::move(timelines), source, settings.focus, result);
  }
  for (ChannelUse& use : result.channels) use.task_stalls = std::vector<TaskStall>();
  return result;
}

}  // namespace

RunResult run_program(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings) {
  ensure(!program.tasks.empty(), "a program has a task");
  check_exact(program, settings.exact);
  if (settings.on_warning) {
    Forecast forecast;
    forecast.add(platform, program, conditions, settings);
    if (const std::optional<std::string> warning = forecast.warning()) settings.on_warning(*warning);
  }
  const Bundles bundles = bundles_for(platform, program, conditions.events);
  Router router(platform, bundles);
  const bool may_use_pattern =
      settings.textbook || (!settings.exact && conditions.fidelity != Fidelity::flow);
  const std::unique_ptr<AllPairs> pattern =
      may_use_pattern ? AllPairs::find(platform, router, program, conditions, settings.limits.listed_ranks)
                      : nullptr;
  DynamicWorkload none;
  const Common common{platform, program, router, none, pattern.get()};
  const auto run_analytic = [&](const Conditions& under, const RunSettings& with, Account account) {
    Clock plain;
    return run_on(plain, common, under, with, account);
  };
  const bool is_analytic = conditions.fidelity == Fidelity::analytic;
  const bool is_textbook = is_analytic && conditions.stack == Stack::ideal;
  Conditions ideal = conditions;
  ideal.fidelity = Fidelity::analytic;
  ideal.stack = Stack::ideal;
  const RunResult textbook =
      settings.textbook && !is_textbook
          ? run_analytic(ideal, {.on_progress = settings.on_progress, .limits = settings.limits},
                         Account::times_only)
          : RunResult();
  const auto with_textbook = [&](RunResult result) {
    const RunResult& book = is_textbook ? result : textbook;
    result.textbook = book.time;
    if (result.step && book.step) result.step->textbook = static_cast<const Breakdown&>(*book.step);
    return result;
  };
  if (is_analytic) return with_textbook(run_analytic(conditions, settings, Account::whole));

  return with_textbook(
      run_on(fresh_simgrid_clock(), common, conditions, settings, Account::whole, textbook.time));
}

RunResult run_with_dynamic_workload(DynamicWorkload& dynamic_workload, Clock& clock, const Platform& platform,
                                    Router& router, const Program& program, const Conditions& conditions,
                                    const RunSettings& settings, Account account) {
  return run_on(clock, {platform, program, router, dynamic_workload}, conditions, settings, account);
}

Clock& fresh_simgrid_clock() {
  // The clock is leaked on purpose. SimGrid's tear-down is slow and fails after an error, and the process is
  // about to end.
  static Clock* const simgrid = start_simgrid_clock().release();
  ensure(simgrid->now() == Seconds() && !simgrid->next_instant(), "SimGrid runs once in a process");
  return *simgrid;
}

}  // namespace icsim
