#pragma once

#include "icsim/engine/engine.hpp"

namespace icsim {

/// Makes each result in a process of its own, and throws the first failure.
std::vector<RunResult> run_apart(std::size_t count, std::size_t workers,
                                 const std::function<RunResult(std::size_t)>& run);

/// Runs a program, with any further runs that its result needs: a serving workload's steps, or the workload
/// before and after a rewiring. Like run_program, it may start SimGrid.
RunResult run_whole(const Platform& platform, const Program& program, const Conditions& conditions,
                    const RunSettings& settings, std::size_t workers = 1);

/// Gives the function to which run_whole passes a Serving that follows no pools. Only a program that was
/// written for release 0.1.0 makes one, so the function is in compat/, and this is null unless that is
/// linked.
decltype(&run_whole)& runner_without_pools();

}  // namespace icsim
