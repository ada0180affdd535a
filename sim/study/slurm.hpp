#pragma once

#include "icsim/study/executor.hpp"

namespace icsim {

struct SlurmOptions {
  /// These are passed to sbatch as they are.
  std::vector<std::string> sbatch_arguments;
  /// At most this many tasks of an array run at once.
  std::optional<std::size_t> throttle;
};

/// Submits each batch as a job array and waits for it. The nodes must see this program and the store at the
/// same paths. An interrupt cancels the array.
Executor slurm_executor(SlurmOptions options, PointStore store);

/// Each task of an array runs this hidden command.
inline constexpr const char* slurm_task_command = "slurm-task";
void run_slurm_task(const std::filesystem::path& batch_folder, std::size_t task);

}  // namespace icsim
