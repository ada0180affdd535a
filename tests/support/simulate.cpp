#include "support/simulate.hpp"

#include <fmt/core.h>

#include "icsim/core/files.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/platform/platform_file.hpp"

namespace icsim::test {

Platform platform_from(const std::string& yaml) {
  return read_platform(resolve_platform(parse_yaml(yaml, "test.yaml"), {}));
}

ScenarioFile file_from(const std::string& yaml, const Overrides& overrides) {
  ScenarioFile file("test", {parse_yaml(yaml, "test.yaml"), {}});
  for (const std::string& assignment : overrides) file.set(parse_override(assignment, "--set"));
  return file;
}

Scenario scenario_from(const std::string& yaml, const Overrides& overrides) {
  return read_scenario(file_from(yaml, overrides).resolved_with({}));
}

std::string project_file(const std::string& path) {
  return read_input_file(std::filesystem::path(ICSIM_SOURCE) / path, {});
}

const ChannelUse& Simulated::link(const std::string& name) const {
  for (const ChannelUse& use : channels) {
    if (platform->channel_name(use.channel) == name) return use;
  }
  throw std::runtime_error(name + " carried no data");
}

double Simulated::each(const std::string& operation) const {
  for (const CriticalOperation& like : step.value().critical) {
    if (like.name == operation) return like.time.value() / static_cast<double>(like.count);
  }
  return 0;
}

double Simulated::efficiency(const std::string& name) const {
  const ChannelUse& use = link(name);
  return use.busy / (use.busy + use.stalled);
}

Simulated simulate(const std::string& yaml, const Overrides& overrides, const RunOptions& options) {
  const Scenario scenario = scenario_from(yaml, overrides);
  return {run_scenario(scenario, options).back(), scenario.platform};
}

std::int64_t sent_by_gpus(const Simulated& run) {
  std::int64_t bytes = 0;
  for (const ChannelUse& use : run.channels)
    bytes += run.platform->channel_name(use.channel).starts_with("gpu") ? use.payload.value() : 0;
  return bytes;
}

std::string collective(const std::string& keys) {
  return "stack: ideal\nworkload: {kind: collective, " + keys + "}\n";
}

std::string star(std::size_t gpus, const std::string& wire, const std::string& switch_keys) {
  return fmt::format(
      "platform:\n"
      "  link_types: {{wire: {{{}}}}}\n"
      "  devices: {{gpu: {{kind: gpu, count: {}}}, sw: {{kind: switch, {}}}}}\n"
      "  links: [{{between: [gpu, sw], type: wire}}]\n",
      wire, gpus, switch_keys);
}

}  // namespace icsim::test
