#pragma once

#include <string>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// Draws a line of marks for what each GPU waited for, with like GPUs on one line. It adds a close-up of the
/// first stalls of the worst link.
std::string text_timeline(const Platform& platform, const RunResult& run);

}  // namespace icsim
