#pragma once

#include <string>
#include <vector>

namespace icsim {

struct ProgramOutput {
  bool succeeded = false;
  /// This holds standard output and standard error together.
  std::string text;
};

/// Runs a program from PATH and waits for it. No shell sees the arguments.
ProgramOutput run_subprocess(std::vector<std::string> arguments);

}  // namespace icsim
