#pragma once

namespace icsim {

/// The whole program: returns its exit status.
int run_command_line(int argument_count, const char* const* arguments);

}  // namespace icsim
