// This header is internal: it may change in any release.
#pragma once

#include <filesystem>

#include "icsim/core/node.hpp"

namespace icsim {

/// Replaces a workload's `files` by the absolute paths of all its files, since a trace is too large to be
/// written into its scenario. It also adds a stamp of the files, so that a study does not reuse a result that
/// was saved before they changed.
void resolve_trace(Node& map, const std::filesystem::path& folder);

/// Gives how many GPUs the traces of a resolved workload need at least.
std::size_t gpus_for_traces(const Node& map);

}  // namespace icsim
