#pragma once

#include <span>
#include <string>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// The text of result.json.
std::string result_json(const std::string& scenario_name, const Platform& platform,
                        std::span<const RunResult> runs);

}  // namespace icsim
