#pragma once

#include <filesystem>
#include <vector>

#include "icsim/platform/platform.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

/// Writes the files that a workload names, relative to `folder`, into its map.
void resolve_workload(Node& map, const std::filesystem::path& folder);

/// Reads a resolved `workload` map into one program for each run.
std::vector<Program> read_workload(const Node& map, const Platform& platform);

}  // namespace icsim
