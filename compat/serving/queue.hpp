#pragma once

#include <vector>

#include "icsim/program/serving.hpp"

namespace icsim {

/// Deals the requests in turn over the first `instances`, and serves them on the given step times. A GPU
/// whose speed falls to 0 stops its instance, which starts its unfinished requests anew when all its GPUs are
/// back.
ServingResult serve(const Serving& serving, std::size_t instances, std::vector<ServingResult::Step> steps,
                    const std::vector<GpuEvent>& events);

}  // namespace icsim
