#pragma once

#include <string_view>

namespace icsim {

/// To standard output. A failure to write is an error: a script must not take half a result for a whole.
void print(std::string_view text);
/// One line to standard error.
void log_warning(std::string_view message);
void log_error(std::string_view message);

}  // namespace icsim
