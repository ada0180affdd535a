#include "icsim/core/text_file.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/icsim.hpp"
#include "icsim/report/result_json.hpp"
#include "icsim/report/summary.hpp"
#include "icsim/study/limit_trials.hpp"

namespace icsim {

std::string Result::summary() const { return summary_text({name, *platform, runs}); }

std::string Result::json() const { return result_json({name, *platform, runs}); }

struct Simulation::Source {
  ScenarioFile file;
  Changes changes;
};

Simulation Simulation::load(const std::filesystem::path& scenario) {
  return Simulation(std::make_shared<const Source>(Source{ScenarioFile(scenario)}));
}

Simulation Simulation::parse(const std::string& yaml) {
  const TextFile file("scenario", yaml);
  return Simulation(
      std::make_shared<const Source>(Source{ScenarioFile(file.name, {parse_yaml(file.text, file.name)})}));
}

Simulation& Simulation::set(const std::string& key, const std::string& value) {
  Source changed = *source_;
  changed.changes.push_back(parse_override(key + '=' + value, "set"));
  source_ = std::make_shared<const Source>(std::move(changed));
  return *this;
}

Result Simulation::run(const SimulationOptions& options) const {
  const auto& [file, changes] = *source_;
  const Scenario scenario = read_scenario(file.resolved_with(changes));
  Result result{file.name(), scenario.platform,
                run_scenario(scenario, {.exact = options.exact, .workers = available_cores()})};
  if (!options.infer_limit)
    measure_limits({file, changes, scenario, options.exact, available_cores()}, result.runs);
  return result;
}

Result Simulation::run(const TaskGraph& tasks, const SimulationOptions& options) const {
  // A scenario cannot be read without a workload, so the least one stands in until the tasks replace it.
  Changes changes = source_->changes;
  std::erase_if(changes, [](const Override& change) { return change.key.starts_with("workload"); });
  changes.push_back(parse_override("workload={kind: compute, time: 1us}", "set"));
  Scenario scenario = read_scenario(source_->file.resolved_with(changes));
  scenario.programs = {tasks.program_for(*scenario.platform)};
  check_program(*scenario.platform, scenario.conditions, scenario.programs.front());
  Result result{source_->file.name(), scenario.platform, run_scenario(scenario, {.exact = options.exact})};
  std::vector<PartResult>& parts = result.runs.front().parts;
  for (TaskId id = 0; id < parts.size(); ++id) {
    for (const TaskId earlier : scenario.programs.front().tasks[id].after)
      parts[id].start = std::max(parts[id].start, parts[earlier].finish);
  }
  return result;
}

}  // namespace icsim
