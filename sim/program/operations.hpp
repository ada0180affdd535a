// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/program.hpp"

namespace icsim {

/// Sorts a program's tasks into *operations*, which are what its stalls are reported by. In a step, an
/// operation is all tasks that do the same in any layer, micro-batch or stage, such as "dispatch". Any other
/// task is an operation by its label, unless its workload has hundreds of those, which then count as one.
struct Operations {
  explicit Operations(const Program& program);

  std::vector<std::string> names;
  /// For each task, these give its operation's index in `names` and the first task of that operation.
  std::vector<std::size_t> of_task;
  std::vector<TaskId> leaders;
};

}  // namespace icsim
