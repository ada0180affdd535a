#pragma once

#include <filesystem>
#include <vector>

#include "icsim/platform/platform.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

struct WorkloadContext {
  const Platform& platform;
  /// What paths in the workload are relative to.
  std::filesystem::path folder;
};

/// Reads the `workload` map of a scenario into one program for each run.
std::vector<Program> read_workload(const Node& map, const WorkloadContext& context);

}  // namespace icsim
