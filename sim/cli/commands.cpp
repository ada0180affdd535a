#include "icsim/cli/commands.hpp"

#include <fmt/core.h>

#include "icsim/cli/console.hpp"
#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/platform_report.hpp"
#include "icsim/report/result_json.hpp"
#include "icsim/report/summary.hpp"
#include "icsim/report/trace.hpp"
#include "icsim/scenario/scenario.hpp"

namespace icsim {
namespace {

ScenarioFile open_scenario(const ScenarioArguments& arguments) {
  ScenarioFile file(arguments.scenario);
  for (const std::string& assignment : arguments.overrides) file.set(parse_override(assignment, "--set"));
  if (arguments.fidelity) {
    file.set({"fidelity",
              {.kind = Node::Kind::scalar, .text = *arguments.fidelity, .at = Location::of("--fidelity")}});
  }
  return file;
}

std::optional<std::filesystem::path> output_folder(const ScenarioArguments& arguments,
                                                   const std::string& name) {
  if (arguments.out) return *arguments.out;
  if (arguments.json) return std::nullopt;
  return std::filesystem::path("icsim-out") / name;
}

}  // namespace

void run_command(const ScenarioArguments& arguments) {
  ScenarioFile file = open_scenario(arguments);
  const Scenario scenario = read_scenario(file);
  const Platform& platform = *scenario.platform;
  const std::optional<std::filesystem::path> folder = output_folder(arguments, scenario.name);
  const std::vector<RunResult> runs =
      run_scenario(scenario, {arguments.exact, folder.has_value(), available_cores()});
  for (const std::string& warning : runs.back().warnings) log_warning(warning);

  // Printed first, so that a folder that cannot be written does not lose the answer.
  const std::string json = result_json(scenario.name, platform, runs);
  print(arguments.json ? json : summary_text(platform, runs));
  if (!folder) return;
  write_file(*folder / "result.json", json);
  write_file(*folder / "timeline.json", chrome_trace(platform, runs.back()));
  if (arguments.json) return;
  print(fmt::format("\nWrote result.json and timeline.json{} in {}\n",
                    runs.back().timeline_is_summarised() ? " (summarised)" : "",
                    printable(folder->string())));
}

void platform_command(const PlatformArguments& arguments) {
  Node resolved =
      resolve_platform({.kind = Node::Kind::scalar, .text = arguments.platform, .key = "platform"}, {});
  for (const std::string& assignment : arguments.overrides) {
    const Override change = parse_override(assignment, "--set");
    // The same argument works here and on a scenario.
    const std::string_view prefix = "platform.";
    set_at_path(resolved, change.key.starts_with(prefix) ? change.key.substr(prefix.size()) : change.key,
                change.value);
  }
  const Platform platform = read_platform(resolved);
  print(arguments.json ? platform_json(platform) : platform_text(platform));
}

}  // namespace icsim
