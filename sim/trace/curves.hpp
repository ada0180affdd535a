// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/validation.hpp"
#include "icsim/trace/job.hpp"

namespace icsim::trace {

/// Gives a job's collectives as measurements: a curve for each operation and each shape of group, with the
/// median time of each size. A collective counts only if all its ranks have files, since only its shortest
/// kernel is free of waiting. The ranks are taken to fill nodes of `gpus_per_node` in order.
std::vector<Curve> curves_of(const Job& job, std::size_t gpus_per_node, const std::string& name);

}  // namespace icsim::trace
