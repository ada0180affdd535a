#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/core/error.hpp"

namespace icsim {

/// Every command that reads a scenario takes these arguments.
struct ScenarioArguments {
  std::string scenario;
  std::vector<std::string> overrides;
  std::optional<std::string> fidelity;
  bool exact = false;
  bool json = false;
  std::optional<std::string> out;
};

struct RunArguments : ScenarioArguments {
  bool what_if = false;
  bool all_links = false;
  std::optional<std::string> focus;
  bool infers_limit = false;
};

struct SweepArguments : ScenarioArguments {
  std::vector<std::string> varied;
  std::optional<std::size_t> jobs;
  bool slurm = false;
  std::vector<std::string> sbatch_arguments;
};

struct PlanArguments : ScenarioArguments {
  std::optional<std::size_t> jobs;
};

struct PlatformArguments {
  std::string platform;
  std::optional<std::string> nodes;
  std::vector<std::string> overrides;
  bool json = false;
};

void run_command(const RunArguments& arguments);
/// Runs a sweep. The status is that of the first point that failed, if any did.
ExitStatus sweep_command(const SweepArguments& arguments);
void plan_command(const PlanArguments& arguments);
void platform_command(const PlatformArguments& arguments);

}  // namespace icsim
