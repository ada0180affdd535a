// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/step.hpp"

namespace icsim {

/// Names changes that are each known to make the step fit, in the order in which an engineer would try them.
/// `largest` is the largest batch that fits as the step stands, or 0.
std::string advice_on_memory(const Step& step, const Platform& platform, std::size_t largest);

}  // namespace icsim
