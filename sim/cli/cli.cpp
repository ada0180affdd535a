#include "icsim/cli/cli.hpp"

#include <CLI/CLI.hpp>

#include "icsim/cli/commands.hpp"
#include "icsim/cli/console.hpp"
#include "icsim/core/error.hpp"
#include "icsim/core/text.hpp"

namespace icsim {
namespace {

void add_overrides(CLI::App& command, std::vector<std::string>& overrides, const std::string& example) {
  command.add_option("--set", overrides, "Change one value, like " + example)
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_scenario_options(CLI::App& command, ScenarioArguments& arguments) {
  command.add_option("scenario", arguments.scenario, "A scenario file")->type_name("FILE");
  add_overrides(command, arguments.overrides, "workload.parallel.tp=4");
  command.add_option("--fidelity", arguments.fidelity, "packet, flow or analytic")->type_name("F");
  command.add_flag("--exact", arguments.exact, "Move every packet, with no shortcut");
  command.add_flag("--json", arguments.json, "Print only the result, as JSON; write files only with --out");
  command.add_option("--out", arguments.out, "Where to write files; icsim-out/<scenario name> unless given")
      ->type_name("DIR");
}

ExitStatus dispatch(int argument_count, const char* const* arguments) {
  CLI::App app("Simulates GPU interconnects: credit flow control, collectives and LLM steps.", "icsim");
  app.set_version_flag("--version", "icsim " ICSIM_VERSION);
  app.footer("Example: icsim scenarios/hgx_h100_tp8.yaml --set workload.parallel.tp=4");
  app.require_subcommand(0, 1);
  ScenarioArguments run;
  add_scenario_options(app, run);

  PlatformArguments shown;
  CLI::App& platform = *app.add_subcommand("platform", "Show a platform's rates, ports and BDP");
  platform.footer("Example: icsim platform hgx_h100");
  platform.add_option("platform", shown.platform, "A bundled name or a file")
      ->type_name("PLATFORM")
      ->required();
  add_overrides(platform, shown.overrides, "link_types.nvlink.latency=200ns");
  platform.add_flag("--json", shown.json, "Print JSON");

  try {
    app.parse(argument_count, arguments);
    for (const CLI::Option* option : app.get_options()) {
      if (option->count() > 0 && !app.get_subcommands().empty())
        throw CLI::ValidationError(option->get_name(), "put it after the command");
    }
    if (app.get_subcommands().empty() && run.scenario.empty()) throw CLI::RequiredError("a scenario file");
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitStatus>(app.exit(error));
    reject({}, std::string(error.what()) + "; see icsim --help");
  }
  if (platform.parsed()) {
    platform_command(shown);
  } else {
    run_command(run);
  }
  return ExitStatus::done;
}

}  // namespace

int run_command_line(int argument_count, const char* const* arguments) {
  try {
    return static_cast<int>(dispatch(argument_count, arguments));
  } catch (const Error& error) {
    log_error(error.what());
    return static_cast<int>(error.status());
  } catch (const std::bad_alloc&) {
    log_error("icsim: out of memory");
  } catch (const std::exception& error) {
    log_error("icsim: " + printable(error.what()));
  }
  return static_cast<int>(ExitStatus::failed);
}

}  // namespace icsim
