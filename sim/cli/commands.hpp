#pragma once

#include <optional>
#include <string>
#include <vector>

namespace icsim {

/// The arguments of every command that reads a scenario.
struct ScenarioArguments {
  std::string scenario;
  std::vector<std::string> overrides;
  std::optional<std::string> fidelity;
  bool exact = false;
  bool json = false;
  std::optional<std::string> out;
};

struct PlatformArguments {
  std::string platform;
  std::vector<std::string> overrides;
  bool json = false;
};

void run_command(const ScenarioArguments& arguments);
void platform_command(const PlatformArguments& arguments);

}  // namespace icsim
