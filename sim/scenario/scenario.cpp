#include "icsim/scenario/scenario.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/files.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/scenario/events.hpp"
#include "icsim/scenario/forecast.hpp"
#include "icsim/scenario/runs.hpp"
#include "icsim/serving/run_serving.hpp"
#include "icsim/trace/job.hpp"
#include "icsim/workload/trace.hpp"
#include "icsim/workload/workload.hpp"

namespace icsim {
namespace {

double read_tolerance(const Node& node) {
  const std::optional<NumberAndUnit> parts = split_number(node.scalar());
  if (!parts || !parts->unit.empty() || !(parts->number > 0 && parts->number < 1)) {
    reject(node.at, fmt::format("tolerance: '{}' is not a share above 0 and below 1; write 1 % as 0.01",
                                printable(node.text)));
  }
  return parts->number;
}

KneeRule read_knee_rule(const Node& map) {
  static const Schema<KneeRule> schema(
      "a knee",
      {{"metric", "time or communication", &KneeRule::metric, one_of<KneeMetric>(knee_metric_names)},
       {"tolerance", "the share by which the metric may exceed its best", &KneeRule::tolerance,
        read_tolerance}});
  return map.kind == Node::Kind::empty ? KneeRule() : schema.read(map);
}

void warn_of_idle_keys(const Node& resolved, const Scenario& scenario, Program& program) {
  if (program.replay && resolved.find("launch") != nullptr)
    program.warnings.emplace_back("'launch' has no effect on a trace, which has its host's own times");
  if (scenario.conditions.stack != Stack::ideal) return;
  const Scale& scale = scenario.platform->scale();
  for (const auto& [key, is_given] :
       {std::pair("launch", resolved.find("launch") != nullptr),
        std::pair("scale.channels", scale.channels != 1), std::pair("scale.kernels", scale.kernels != 1)}) {
    if (is_given) program.warnings.push_back(fmt::format("'{}' has no effect under the ideal stack", key));
  }
}

const Schema<Scenario>& scenario_schema() {
  using Keys = Schema<Scenario>;
  static const Keys schema(
      "a scenario",
      {{"version", "of the file format: 1"},
       Keys::required({"platform", "a bundled name, a path, or a platform written in place"}),
       {"nodes", "how many copies of the platform's node"},
       {"path", "cheapest, a link type, or {threshold: SIZE}"},
       {"events", "links and GPUs that change during the run"},
       {"sweep", "keys and the values that icsim sweep gives them"},
       {"knee", "what a buffer sweep calls large enough: {metric, tolerance}", &Scenario::knee,
        read_knee_rule},
       {"plan", "the goal, prices and platforms of icsim plan"},
       {"fidelity", "packet, flow or analytic",
        [](const Node& node, Scenario& scenario) {
          scenario.conditions.fidelity = one_of<Fidelity>(fidelity_names)(node);
        }},
       {"stack", "the software: nccl, vllm or ideal",
        [](const Node& node, Scenario& scenario) {
          scenario.conditions.stack = one_of<Stack>(stack_names)(node);
          if (scenario.conditions.stack == Stack::vllm) scenario.conditions.launch = Launch::graph;
        }},
       {"launch", "who starts the kernels: process, thread, one_thread or graph",
        [](const Node& node, Scenario& scenario) {
          scenario.conditions.launch = one_of<Launch>(launch_names)(node);
        }},
       Keys::required({"workload", "what to run, like {kind: collective, op: all_reduce, size: 1MiB}"})});
  return schema;
}

/// Names a scenario after its file or folder. A trace's file may end in ".pt.trace.json.gz".
std::string name_of_scenario(const std::filesystem::path& path) {
  if (path == "-") return "stdin";
  if (!trace::is_trace(path)) return path.stem().string();
  std::filesystem::path name = std::filesystem::weakly_canonical(std::filesystem::absolute(path)).filename();
  for (const char* extension : {".gz", ".json", ".trace", ".pt", ".et"}) {
    if (name.extension() == extension) name = name.stem();
  }
  return name.string();
}

/// Reads a scenario's platform. A trace knows how many GPUs it needs, so it gets enough nodes unless the
/// scenario gives their number.
Platform platform_of(const Node& resolved) {
  const Node& described = *resolved.find("platform");
  Platform platform = read_platform(described, resolved.find("nodes"));
  const std::size_t needed =
      resolved.find("nodes") == nullptr ? gpus_for_traces(*resolved.find("workload")) : 0;
  const std::size_t per_node = platform.gpus().size() / platform.nodes();
  if (needed <= platform.gpus().size() || per_node == 0 || described.find("cluster") == nullptr ||
      platform.torus())
    return platform;
  const Node nodes{.kind = Node::Kind::scalar,
                   .text = std::to_string((needed + per_node - 1) / per_node),
                   .key = "nodes",
                   .at = resolved.find("workload")->at};
  return read_platform(described, &nodes);
}

/// Loads a scenario. A trace stands for the scenario that replays it. A file that exists wins over the
/// bundled scenario of its name. A dash stands for standard input, in which paths start at the working
/// folder.
Document load_scenario(const std::filesystem::path& path) {
  if (path == "-") {
    const TextFile input("stdin", read_input_file("/dev/stdin", {}));
    return {parse_yaml(input.text, input.name)};
  }
  if (trace::is_trace(path)) {
    const Location named_at = Location::of(path.string());
    Node root = parse_yaml_argument("{workload: {kind: trace}}", named_at);
    set_at_path(root, "workload.files", {.kind = Node::Kind::scalar, .text = path.string(), .at = named_at});
    return {std::move(root)};
  }
  std::error_code ignored;
  const bool may_be_bundled = !std::filesystem::is_regular_file(path, ignored) &&
                              (!path.has_parent_path() || path.parent_path() == "scenarios");
  const std::string bundled = fmt::format("scenarios/{}.yaml", path.stem().string());
  if (may_be_bundled && find_bundled(bundled) != nullptr) return {parse_bundled(bundled)};
  if (std::filesystem::is_directory(path, ignored)) trace::files_of(path, {});
  if (may_be_bundled && !path.has_extension() && !std::filesystem::exists(path, ignored))
    reject({}, fmt::format("'{}' is no file, command or bundled scenario; {}", printable(path.string()),
                           suggest(path.string(), bundled_names("scenario"))));
  return load_document(path, Location::of(path.string()));
}

}  // namespace

Override parse_override(const std::string& assignment, std::string_view flag) {
  const Location argument = Location::of(fmt::format("{} {}", flag, assignment));
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) reject(argument, "expected KEY=VALUE, like workload.parallel.tp=4");
  return {std::string(trimmed(assignment.substr(0, equals))),
          parse_yaml_argument(assignment.substr(equals + 1), argument)};
}

ScenarioFile::ScenarioFile(const std::filesystem::path& path)
    : ScenarioFile(name_of_scenario(path), load_scenario(path)) {}

ScenarioFile::ScenarioFile(std::string name, Document document)
    : name_(std::move(name)), document_(std::move(document)) {
  const Node& top = document_.root;
  if (const Node* version = top.find("version")) check_version(*version);
  top.entries();
  if (top.find("devices") != nullptr && top.find("workload") == nullptr) {
    reject(top.at,
           "this is a platform, not a scenario; show it with 'icsim platform', or name it under 'platform' "
           "in a scenario");
  }
}

void ScenarioFile::set(const Override& change) {
  if (change.key == "platform.base")
    reject(change.value.at, "to start from another platform, set 'platform' itself");
  if (change.key == "platform") {
    document_.root.erase("platform");
    Node platform = resolve_platform(change.value, folder_of(change.value, document_.folder));
    platform.key = "platform";
    document_.root.children.push_back(std::move(platform));
    platform_is_resolved_ = true;
    return;
  }
  if (change.key.starts_with("platform.")) resolve_platform_once();
  // A whole new workload must not inherit the keys of another kind.
  if (change.key == "workload" && change.value.find("kind") != nullptr) document_.root.erase("workload");
  set_at_path(document_.root, change.key, change.value);
}

void ScenarioFile::resolve_platform_once() {
  Node* platform = document_.root.find("platform");
  if (platform != nullptr && !std::exchange(platform_is_resolved_, true)) {
    *platform = resolve_platform(*platform, document_.folder);
    platform->key = "platform";
  }
}

Node ScenarioFile::resolved_with(std::vector<Override> changes) const {
  // A whole platform or workload goes in first, or it would undo the changes inside it.
  std::stable_partition(changes.begin(), changes.end(),
                        [](const Override& change) { return change.key.find('.') == std::string::npos; });
  ScenarioFile changed = *this;
  for (const Override& change : changes) changed.set(change);
  changed.resolve_platform_once();
  changed.sweep();
  Node root = std::move(changed.document_.root);
  root.erase("sweep");
  if (Node* workload = root.find("workload")) resolve_workload(*workload, document_.folder);
  return root;
}

std::vector<Override> ScenarioFile::sweep() const {
  std::vector<Override> axes;
  const Node* map = document_.root.find("sweep");
  if (map == nullptr || map->kind == Node::Kind::empty) return axes;
  for (const Node& entry : map->entries()) axes.push_back({entry.key, entry});
  return axes;
}

Scenario read_scenario(const Node& resolved) {
  if (resolved.at.line == 0 && resolved.find("platform") == nullptr && resolved.find("workload") != nullptr)
    reject(resolved.at,
           fmt::format(
               "say which platform to run this on, like --set platform=hgx_h100; the bundled ones are {}",
               join_some(bundled_names("platform"), SIZE_MAX)));
  Scenario scenario = scenario_schema().read(resolved);
  scenario.platform = std::make_shared<const Platform>(platform_of(resolved));
  if (const Node* path = resolved.find("path"))
    scenario.conditions.path = read_path_policy(*path, *scenario.platform);
  scenario.programs = read_workload(*resolved.find("workload"), *scenario.platform);
  if (const Node* events = resolved.find("events"))
    scenario.conditions.events =
        read_events(*events, *scenario.platform, serves_requests(scenario.programs.front()));
  for (Program& program : scenario.programs) {
    check_program(*scenario.platform, scenario.conditions, program);
    warn_of_idle_keys(resolved, scenario, program);
  }
  return scenario;
}

std::vector<RunResult> run_scenario(const Scenario& scenario, const RunOptions& options) {
  if (options.on_warning) {
    if (const auto warning = forecast_of(scenario, options).warning(options.workers))
      options.on_warning(*warning);
  }
  return run_apart(scenario.programs.size(), options.workers, [&](std::size_t i) {
    const bool timeline = options.timeline && i + 1 == scenario.programs.size();
    const auto on_progress = [&](double share) {
      if (options.on_progress) options.on_progress(scenario.programs[i], share);
    };
    return run_whole(
        *scenario.platform, scenario.programs[i], scenario.conditions,
        {options.exact, timeline, options.focus, on_progress, {}, options.textbook, options.limits},
        options.workers);
  });
}

}  // namespace icsim
