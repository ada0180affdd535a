#pragma once

#include <filesystem>
#include <string>

namespace icsim::fit {

/// Simulates the measured serving runs in a folder. `task` is one of the tasks on icsim-fit's command line.
std::string answer_on_serving(const std::string& task, const std::filesystem::path& folder);

}  // namespace icsim::fit
