#pragma once

#include <string>
#include <vector>

#include "icsim/scenario/scenario.hpp"
#include "support/check.hpp"

namespace icsim::test {

using Overrides = std::vector<std::string>;

inline const std::vector<std::string> all_fidelities{"fidelity=analytic", "fidelity=flow", "fidelity=packet"};

Platform platform_from(const std::string& yaml);
/// The text stands in a file called test.yaml.
ScenarioFile file_from(const std::string& yaml, const Overrides& overrides = {});
Scenario scenario_from(const std::string& yaml, const Overrides& overrides = {});
/// The text of a file of the repository.
std::string project_file(const std::string& path);

struct Simulated : RunResult {
  std::shared_ptr<const Platform> platform;

  double seconds() const { return time.value(); }
  double finish(std::size_t transfer) const { return transfers.at(transfer).finish.value(); }
  /// By a name like "gpu0 -> sw". It must have carried data.
  const ChannelUse& link(const std::string& name) const;
  /// Of one of a step's operations on the critical path.
  double each(const std::string& operation) const;
  double efficiency(const std::string& name) const;
};

/// The last run of a scenario.
Simulated simulate(const std::string& yaml, const Overrides& overrides = {}, const RunOptions& options = {});

std::int64_t sent_by_gpus(const Simulated& run);

/// The `stack` and `workload` keys of a scenario.
std::string collective(const std::string& keys);
/// The `platform` key of a scenario: GPUs around one switch called sw, on links of the type `wire`.
std::string star(std::size_t gpus, const std::string& wire, const std::string& switch_keys = "");

}  // namespace icsim::test
