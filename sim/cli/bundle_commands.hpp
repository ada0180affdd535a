#pragma once

#include <optional>
#include <string>

namespace icsim {

/// Lists the bundled files of one kind, or of all kinds if `kind` is empty.
void list_command(const std::string& kind);
/// Copies a bundled file out. It never overwrites a file.
void copy_command(const std::string& name, const std::optional<std::string>& output);

}  // namespace icsim
