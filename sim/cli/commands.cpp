#include "icsim/cli/commands.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "icsim/cli/arguments.hpp"
#include "icsim/cli/console.hpp"
#include "icsim/cli/output_folder.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/report/pages.hpp"
#include "icsim/report/plan_report.hpp"
#include "icsim/report/platform_report.hpp"
#include "icsim/report/result_json.hpp"
#include "icsim/report/summary.hpp"
#include "icsim/report/sweep_report.hpp"
#include "icsim/report/trace.hpp"
#include "icsim/scenario/forecast.hpp"
#include "icsim/scenario/scenario.hpp"
#include "icsim/study/limit_trials.hpp"
#include "icsim/study/plan.hpp"
#include "icsim/study/slurm.hpp"
#include "icsim/study/sweep.hpp"
#include "icsim/study/what_if.hpp"

namespace icsim {
namespace {

Changes parse_changes(const std::vector<std::string>& assignments, std::string_view flag) {
  Changes changes;
  for (const std::string& assignment : assignments) changes.push_back(parse_override(assignment, flag));
  return changes;
}

Changes common_changes(const ScenarioArguments& arguments) {
  Changes changes = parse_changes(arguments.overrides, "--set");
  if (arguments.fidelity) changes.push_back({"fidelity", argument_value("--fidelity", *arguments.fidelity)});
  return changes;
}

std::vector<RunResult> run_with_progress(const Scenario& scenario, const RunArguments& arguments,
                                         bool timeline) {
  LateWarning late;
  const auto warn = [&](const std::string& estimate) {
    log_warning(estimate);
    late.cancel();
  };
  RunOptions options{
      .exact = arguments.exact, .timeline = timeline, .workers = available_cores(), .on_warning = warn};
  if (arguments.focus) options.focus = read_time(argument_value("--focus", *arguments.focus));
  ProgressBar progress;
  options.on_progress = [&](const Program& program, double share) {
    late.check();
    progress.show_if_slow(program.description, share);
  };
  return run_scenario(scenario, options);
}

std::vector<WhatIf> ask_what_if(const ScenarioFile& file, const RunArguments& arguments,
                                const Platform& platform, const RunResult& run) {
  Changes changes = common_changes(arguments);
  if (run.collective)
    changes.push_back(change_to("workload.size", std::to_string(run.collective->size.value())));
  ProgressBar progress;
  TrialRunner runner(file, changes,
                     {local_executor(available_cores(), {}), {}, arguments.exact, std::ref(progress)});
  return rank_what_ifs(runner, platform, run);
}

/// Warns if a sweep will take long. It estimates the middle point, and takes that for all of them.
void warn_of_long_sweep(const SweepArguments& arguments, const TrialRunner& runner, const Grid& grid) {
  const std::vector<std::vector<std::size_t>> places = grid.places();
  try {
    const Scenario middle = read_scenario(runner.resolve(grid.changes_at(places[places.size() / 2])));
    const Forecast forecast =
        forecast_of(middle, {.exact = arguments.exact}, static_cast<double>(places.size()));
    if (const auto warning = forecast.warning(arguments.jobs.value_or(available_cores())))
      log_warning(*warning);
  } catch (const Error&) {
    // The sweep itself reports a point that is bad input, and runs the others.
  }
}

SweepResult sweep_with(const SweepArguments& arguments, const ScenarioFile& file,
                       const std::optional<PointStore>& store, Node& inputs) {
  ProgressBar progress;
  TrialRunner runner(
      file, common_changes(arguments),
      {arguments.slurm && store ? slurm_executor({arguments.sbatch_arguments, arguments.jobs}, *store)
                                : local_executor(arguments.jobs.value_or(available_cores()), store),
       store, arguments.exact, std::ref(progress)});
  const Grid grid(file, runner, parse_changes(arguments.varied, "--vary"));
  if (!arguments.slurm) warn_of_long_sweep(arguments, runner, grid);
  SweepResult sweep = run_sweep(runner, grid);
  inputs = runner.resolve(grid.changes_at(std::ranges::find_if(sweep.points, &Trial::succeeded)->place));
  progress.clear();
  if (runner.runs_reused() > 0)
    log_note(fmt::format("Reused {}.", counted(runner.runs_reused(), "saved run")));
  return sweep;
}

RunReport make_report(const RunArguments& arguments, const ScenarioFile& file, const Scenario& scenario,
                      bool has_timeline) {
  RunReport report{file.name(),
                   *scenario.platform,
                   run_with_progress(scenario, arguments, has_timeline),
                   {},
                   arguments.all_links};
  RunResult& last = report.runs.back();
  for (const std::string& warning : last.warnings) log_warning(warning);
  if (arguments.what_if) {
    report.what_ifs = ask_what_if(file, arguments, report.platform, last);
    if (!arguments.infers_limit) adopt_what_ifs(report.what_ifs, last);
  }
  if (!arguments.infers_limit)
    measure_limits({file, common_changes(arguments), scenario, arguments.exact, available_cores()},
                   report.runs);
  return report;
}

/// Gives the words of a command that runs the scenario as this one has it.
std::vector<std::string> command_to_run(const ScenarioArguments& arguments) {
  std::vector<std::string> words{"icsim", arguments.scenario};
  for (const std::string& assignment : arguments.overrides) words.insert(words.end(), {"--set", assignment});
  if (arguments.fidelity) words.insert(words.end(), {"--fidelity", *arguments.fidelity});
  if (arguments.exact) words.emplace_back("--exact");
  return words;
}

}  // namespace

void run_command(const RunArguments& arguments) {
  const ScenarioFile file(arguments.scenario);
  const OutputFolder folder(arguments.out, arguments.json, file.name());
  Node inputs;
  Scenario scenario;
  std::optional<RunReport> report;
  folder.guard([&] {
    inputs = file.resolved_with(common_changes(arguments));
    scenario = read_scenario(inputs);
    report.emplace(make_report(arguments, file, scenario, folder.path().has_value()));
  });
  if (!report) return;

  // The answer is printed first, so that it is not lost if the folder cannot be written.
  const std::string json = result_json(*report);
  print(arguments.json ? json : summary_text(*report));
  if (!folder.path()) return;
  const RunResult& last = report->runs.back();
  folder.publish({{"report.html", run_page(*report, inputs)},
                  {"result.json", json},
                  {"timeline.json", chrome_trace(report->platform, last)}},
                 last.timeline_is_summarised() ? " (summarised)" : "");
  if (!arguments.json && !file.sweep().empty())
    print("This was one run; 'icsim sweep' runs the scenario's sweep.\n");
}

ExitStatus sweep_command(const SweepArguments& arguments) {
  const ScenarioFile file(arguments.scenario);
  const OutputFolder output(arguments.out, arguments.json, file.name());
  const std::optional<std::filesystem::path>& folder = output.path();
  // Slurm's nodes return their results through files, and the working folder is the likeliest to be shared.
  const std::optional<ScratchFolder> scratch =
      arguments.slurm && !folder ? std::optional<ScratchFolder>(std::in_place, ".icsim-slurm") : std::nullopt;
  std::optional<PointStore> store;
  if (folder) store.emplace(*folder / "points");
  if (scratch) store.emplace(scratch->path());
  Node inputs;
  SweepResult sweep;
  output.guard([&] { sweep = sweep_with(arguments, file, store, inputs); });

  ExitStatus status = sweep.search_errors.empty() ? ExitStatus::done : ExitStatus::failed;
  std::set<std::string> warnings;
  for (const SweepPoint& point : sweep.points) {
    warnings.insert(point.run.warnings.begin(), point.run.warnings.end());
    // In a sweep of buffers, an overflow is one of the answers and not an error.
    if (point.succeeded() || (point.overflowed() && sweep.buffer_axis)) continue;
    log_error(fmt::format("{} (at the point {})", point.error, sweep.label_of(point)));
    if (status == ExitStatus::done) status = point.status;
  }
  if (inputs.find("knee") != nullptr && !sweep.buffer_axis)
    warnings.insert("'knee' has no effect, since no axis of the sweep is a buffer");
  for (const std::string& warning : warnings) log_warning(warning);
  for (const std::string& error : sweep.search_errors)
    log_error("a search between the points stopped: " + error);

  const std::string json = sweep_json(file.name(), sweep);
  print(arguments.json ? json : sweep_text(file.name(), sweep));
  if (!folder) return status;
  output.publish({{"report.html", sweep_page(file.name(), sweep, inputs)},
                  {"results.csv", sweep_csv(sweep)},
                  {"result.json", json}});
  return status;
}

void plan_command(const PlanArguments& arguments) {
  const ScenarioFile file(arguments.scenario);
  const OutputFolder output(arguments.out, arguments.json, file.name());
  const std::optional<std::filesystem::path>& folder = output.path();
  const std::optional<PointStore> store =
      folder ? std::optional<PointStore>(*folder / "points") : std::nullopt;
  ProgressBar progress;
  TrialRunner runner(file, common_changes(arguments),
                     {local_executor(arguments.jobs.value_or(available_cores()), store), store,
                      arguments.exact, std::ref(progress), arguments.jobs.value_or(available_cores())});
  CapacityPlan plan;
  output.guard([&] { plan = plan_capacity(runner); });
  plan.command = command_to_run(arguments);
  progress.clear();
  for (const std::string& warning : plan.warnings) log_warning(warning);
  const std::string json = plan_json(file.name(), plan);
  print(arguments.json ? json : plan_text(plan));
  if (folder)
    output.publish(
        {{"report.html", plan_page(file.name(), plan, runner.resolve({}))}, {"result.json", json}});
}

void platform_command(const PlatformArguments& arguments) {
  const Node resolved = resolve_with(arguments.platform, arguments.overrides);
  const Node nodes = argument_value("--nodes", arguments.nodes.value_or(""));
  const Platform platform = read_platform(resolved, arguments.nodes ? &nodes : nullptr);
  print(arguments.json ? platform_json(platform) : platform_text(platform));
}

}  // namespace icsim
