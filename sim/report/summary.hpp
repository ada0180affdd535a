#pragma once

#include <span>
#include <string>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// What the terminal shows of a scenario's runs. Several runs get a table, and the last one the details.
std::string summary_text(const Platform& platform, std::span<const RunResult> runs);

}  // namespace icsim
