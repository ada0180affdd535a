#pragma once

namespace icsim {

/// Runs the whole program, and returns its exit status.
int run_command_line(int argument_count, const char* const* arguments);

}  // namespace icsim
