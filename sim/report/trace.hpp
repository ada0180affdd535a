#pragma once

#include <string>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// The text of timeline.json: Chrome's trace format, which Perfetto opens. Always under 20 MB.
std::string chrome_trace(const Platform& platform, const RunResult& run);

}  // namespace icsim
