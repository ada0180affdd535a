#pragma once

#include <string>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// Gives the text of timeline.json in Chrome's trace format, which Perfetto opens. The text is always under
/// 20 MB.
std::string chrome_trace(const Platform& platform, const RunResult& run);

}  // namespace icsim
