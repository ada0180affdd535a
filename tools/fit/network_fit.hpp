#pragma once

#include <filesystem>
#include <string>

namespace icsim::fit {

/// Fits the one free figure of each network preset, its `software_overhead`, to the collectives that were
/// measured on such a network. The task "figures" gives those values, "accuracy" the errors with the bundled
/// ones, "quick" the same for the small clusters, and "held-out" each curve's errors with a value fitted to
/// the other curves.
std::string answer_on_networks(const std::string& task, const std::filesystem::path& folder);

}  // namespace icsim::fit
