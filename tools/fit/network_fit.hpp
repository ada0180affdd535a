#pragma once

#include <filesystem>
#include <string>

namespace icsim::fit {

/// Fits the free figures of each network preset to the collectives that were measured on such a network. They
/// are its `software_overhead` and, except for RoCE, its `ll_rate`. The task "figures" gives those values,
/// "accuracy" the errors with the bundled ones, "quick" the same for the small clusters, and "held-out" each
/// curve's errors with values fitted to the other curves.
std::string answer_on_networks(const std::string& task, const std::filesystem::path& folder);

}  // namespace icsim::fit
