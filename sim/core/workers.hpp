#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "icsim/core/error.hpp"

namespace icsim {

/// A JobOutcome holds what a job returned, or the message of its failure.
struct JobOutcome {
  ExitStatus status = ExitStatus::done;
  std::string output;
};

/// Runs jobs 0 to `count` - 1, each in a forked process, `workers` at a time. `finished` is called in this
/// process as each ends. No worker outlives this process, however it dies.
void run_in_workers(std::size_t count, std::size_t workers,
                    const std::function<std::string(std::size_t)>& job,
                    const std::function<void(std::size_t, JobOutcome)>& finished);

/// Gives the number of cores that this process may use.
std::size_t available_cores();

}  // namespace icsim
