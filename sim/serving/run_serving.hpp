// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/engine.hpp"

namespace icsim {

/// Says whether a program is a serving workload, or has one among its parts.
bool serves_requests(const Program& program);
/// Runs a program that serves requests. It may start SimGrid, which a process can do only once.
RunResult run_serving(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings);

}  // namespace icsim
