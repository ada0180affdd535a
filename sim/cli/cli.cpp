#include "icsim/cli/cli.hpp"

#include <csignal>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "icsim/cli/bundle_commands.hpp"
#include "icsim/cli/commands.hpp"
#include "icsim/cli/console.hpp"
#include "icsim/cli/measurement_commands.hpp"
#include "icsim/core/error.hpp"
#include "icsim/core/text.hpp"
#include "icsim/study/slurm.hpp"

namespace icsim {
namespace {

void add_overrides(CLI::App& command, std::vector<std::string>& overrides, const std::string& example) {
  command.add_option("--set", overrides, "Change one value, like " + example)
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_scenario_options(CLI::App& command, ScenarioArguments& arguments) {
  command
      .add_option("scenario", arguments.scenario,
                  "A scenario file, the name of a bundled one, a trace or a folder of traces, or - for "
                  "standard input")
      ->type_name("FILE");
  add_overrides(command, arguments.overrides, "workload.parallel.tp=4");
  command.add_option("--fidelity", arguments.fidelity, "packet, flow or analytic")->type_name("F");
  command.add_flag("--exact", arguments.exact, "Move every packet, with no shortcut");
  command.add_flag("--json", arguments.json, "Print only the result, as JSON; write files only with --out");
  command.add_option("--out", arguments.out, "Where to write files; icsim-out/<scenario name> unless given")
      ->type_name("DIR");
}

void add_jobs(CLI::App& command, std::optional<std::size_t>& jobs) {
  command.add_option("--jobs", jobs, "Most runs at once; one for each core unless given")
      ->type_name("N")
      ->check(CLI::Range(1, 4096));
}

CLI::App& add_plan_command(CLI::App& app, PlanArguments& arguments) {
  CLI::App& plan = *app.add_subcommand("plan", "Rank layouts and instance counts for a model and a deadline");
  plan.footer("Example: icsim plan scenarios/instances_deadline.yaml");
  add_scenario_options(plan, arguments);
  plan.get_option("scenario")->required();
  add_jobs(plan, arguments.jobs);
  return plan;
}

CLI::App& add_sweep_command(CLI::App& app, SweepArguments& arguments) {
  CLI::App& sweep = *app.add_subcommand("sweep", "Run a scenario over a grid of values");
  sweep.footer("Example: icsim sweep scenarios/hgx_h100_tp8.yaml --vary workload.parallel.tp=2,4,8");
  add_scenario_options(sweep, arguments);
  sweep.get_option("scenario")->required();
  sweep
      .add_option("--vary", arguments.varied,
                  "A key and its values: 2KB,6KB or 2KB..20KB+2KB or 1KiB..1GiB*2")
      ->type_name("KEY=VALUES")
      ->allow_extra_args(false);
  add_jobs(sweep, arguments.jobs);
  CLI::Option* slurm = sweep.add_flag("--slurm", arguments.slurm, "Run the points as a Slurm job array");
  for (const char* name : {"--partition", "--account", "--time"}) {
    const auto pass_on = [&arguments, name](const std::string& value) {
      arguments.sbatch_arguments.push_back(fmt::format("{}={}", name, value));
    };
    sweep.add_option_function<std::string>(name, pass_on, "Passed to sbatch")->needs(slurm);
  }
  const auto pass_all_on = [&arguments](const std::vector<std::string>& options) {
    arguments.sbatch_arguments.insert(arguments.sbatch_arguments.end(), options.begin(), options.end());
  };
  sweep
      .add_option_function<std::vector<std::string>>("--sbatch", pass_all_on,
                                                     "Any other option of sbatch, like --sbatch=--mem=4G")
      ->type_name("OPTION")
      ->allow_extra_args(false)
      ->needs(slurm);
  return sweep;
}

void add_measurement_options(CLI::App& command, MeasurementArguments& arguments) {
  command.add_option("--platform", arguments.platform, "A bundled name or a file")
      ->type_name("PLATFORM")
      ->required();
  command.add_option("files", arguments.files, "Measurements")->type_name("FILE")->required();
  for (const auto& [flag, help] : {std::pair{"--op", "The operation, like all_reduce"},
                                   {"--ranks", "How many GPUs took part"},
                                   {"--nodes", "How many nodes they were in"},
                                   {"--gpus", "Which GPUs of each node ran, like 0,2 or 4..7"},
                                   {"--launch", "process, thread, one_thread or graph"},
                                   {"--stack", "nccl, vllm or ideal"},
                                   {"--algorithm", "What NCCL_ALGO forced: ring, tree, nvls or nvls_tree"},
                                   {"--protocol", "What NCCL_PROTO forced: LL, LL128 or Simple"}}) {
    const auto keep = [&arguments, name = flag](const std::string& value) { arguments.given[name] = value; };
    command.add_option_function<std::string>(flag, keep, help)->group("What a file does not say");
  }
  command.add_flag("--json", arguments.json, "Print only the result, as JSON");
}

CLI::App& add_validate_command(CLI::App& app, ValidateArguments& arguments) {
  CLI::App& validate =
      *app.add_subcommand("validate", "Compare a platform's predictions with measured times");
  validate.footer("Example: icsim validate --platform hgx_h100 all_reduce_perf.log");
  add_measurement_options(validate, arguments);
  add_overrides(validate, arguments.overrides, "link_types.network.lane_rate=50Gb/s");
  validate.add_option("--fidelity", arguments.fidelity, "packet, flow or analytic")->type_name("F");
  validate.add_option("--out", arguments.out, "Where to write files; icsim-out/validate unless given")
      ->type_name("DIR");
  return validate;
}

CLI::App& add_calibrate_command(CLI::App& app, CalibrateArguments& arguments) {
  CLI::App& calibrate = *app.add_subcommand("calibrate", "Fit a platform to measured times");
  calibrate.footer(
      "Example: icsim calibrate --platform node.yaml probe.json all_reduce_perf.log -o calibrated.yaml");
  add_measurement_options(calibrate, arguments);
  calibrate.add_option("-o,--output", arguments.output, "The platform to write")
      ->type_name("FILE")
      ->required();
  calibrate.add_option("--out", arguments.out, "Where to write its report; icsim-out/calibrate unless given")
      ->type_name("DIR");
  return calibrate;
}

CLI::App& add_import_command(CLI::App& app, ImportArguments& arguments) {
  CLI::App& command = *app.add_subcommand("import", "Make a platform from a node's topology");
  command.footer("Example: nvidia-smi topo -m > topo.txt; icsim import topo.txt --gpu h100 -o node.yaml");
  command
      .add_option("files", arguments.files,
                  "Of nvidia-smi topo -m or nvlink -s, rocm-smi --showtopo, NCCL's XML, or icsim-probe")
      ->type_name("FILE")
      ->required();
  command.add_option("-o,--output", arguments.output, "The platform to write")->type_name("FILE")->required();
  for (const auto& [flag, help] :
       {std::pair{"--gpu", "A preset like a100, h100, gh200 or b200, or a platform"},
        {"--fabric", "switch or direct"},
        {"--nics", "How many NICs are cabled, or which, as NCCL_IB_HCA names them"},
        {"--nic-rate", "Of each NIC, like 200Gb/s"}}) {
    const auto keep = [&arguments, name = flag](const std::string& value) { arguments.given[name] = value; };
    command.add_option_function<std::string>(flag, keep, help)->group("What the files do not say");
  }
  return command;
}

/// This holds the arguments of every command. Only those of the command that was given are filled in.
struct AllArguments {
  RunArguments run;
  SweepArguments sweep;
  PlanArguments plan;
  PlatformArguments platform;
  ImportArguments import;
  ValidateArguments validate;
  CalibrateArguments calibrate;
  std::string name;
  std::optional<std::string> output;
  std::size_t task = 0;
};

CLI::App& add_platform_command(CLI::App& app, PlatformArguments& arguments) {
  CLI::App& platform = *app.add_subcommand("platform", "Show a platform's rates, ports and BDP");
  platform.footer("Example: icsim platform hgx_h100 --nodes 4");
  platform.add_option("platform", arguments.platform, "A bundled name or a file")
      ->type_name("PLATFORM")
      ->required();
  add_overrides(platform, arguments.overrides, "link_types.nvlink.latency=200ns");
  platform.add_option("--nodes", arguments.nodes, "How many nodes to join")->type_name("N");
  platform.add_flag("--json", arguments.json, "Print JSON");
  return platform;
}

using Commands = std::map<const CLI::App*, std::function<void()>>;

Commands add_commands(CLI::App& app, AllArguments& given, ExitStatus& status) {
  Commands commands{
      {&add_sweep_command(app, given.sweep), [&] { status = sweep_command(given.sweep); }},
      {&add_plan_command(app, given.plan), [&] { plan_command(given.plan); }},
      {&add_platform_command(app, given.platform), [&] { platform_command(given.platform); }},
      {&add_import_command(app, given.import), [&] { import_command(given.import); }},
      {&add_validate_command(app, given.validate), [&] { validate_command(given.validate); }},
      {&add_calibrate_command(app, given.calibrate), [&] { calibrate_command(given.calibrate); }}};

  CLI::App* list = app.add_subcommand("list", "Name the bundled scenarios, platforms, models and examples")
                       ->footer("Example: icsim list models");
  list->add_option("kind", given.name, "Only those of one kind")->type_name("KIND");
  commands[list] = [&] { list_command(given.name); };

  CLI::App* copy = app.add_subcommand("copy", "Copy a bundled file out, to edit it")
                       ->footer("Example: icsim copy hgx_h100 -o ours.yaml");
  copy->add_option("name", given.name, "As icsim list shows it")->type_name("NAME")->required();
  copy->add_option("-o,--output", given.output, "A file or a folder, or - to print it")->type_name("FILE");
  commands[copy] = [&] { copy_command(given.name, given.output); };

  CLI::App* slurm_task = app.add_subcommand(slurm_task_command)->group("");
  slurm_task->add_option("folder", given.name)->required();
  slurm_task->add_option("task", given.task)->required();
  commands[slurm_task] = [&] { run_slurm_task(given.name, given.task); };
  return commands;
}

ExitStatus dispatch(int argument_count, const char* const* arguments) {
  CLI::App app("Simulates GPU interconnects: credit flow control, collectives and LLM steps.", "icsim");
  app.set_version_flag("--version", "icsim " ICSIM_VERSION);
  app.footer("Example: icsim scenarios/hgx_h100_tp8.yaml --set workload.parallel.tp=4");
  app.require_subcommand(0, 1);
  AllArguments given;
  add_scenario_options(app, given.run);
  app.add_flag("--what-if", given.run.what_if,
               "Also rank changes to the hardware by the time that they save");
  app.add_flag("--infer-limit", given.run.infers_limit,
               "Name the limit from this run alone, with no trial runs to measure it");
  app.add_flag("--all-links", given.run.all_links, "List every link in the result, even above 4,096");
  app.add_option("--focus", given.run.focus, "Keep the timeline exact from this time on")->type_name("TIME");
  ExitStatus status = ExitStatus::done;
  const Commands commands = add_commands(app, given, status);

  try {
    app.parse(argument_count, arguments);
    for (const CLI::Option* option : app.get_options()) {
      if (option->count() > 0 && !app.get_subcommands().empty())
        throw CLI::ValidationError(option->get_name(), "put it after the command");
    }
    if (app.get_subcommands().empty() && given.run.scenario.empty())
      throw CLI::RequiredError("a scenario file");
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitStatus>(app.exit(error));
    reject({}, std::string(error.what()) + "; see icsim --help");
  }
  app.get_subcommands().empty() ? run_command(given.run) : commands.at(app.get_subcommands().front())();
  return status;
}

}  // namespace

int run_command_line(int argument_count, const char* const* arguments) {
  // With this signal ignored, a limit on the size of files makes a write fail as a full disk does, instead of
  // ending the program.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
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
