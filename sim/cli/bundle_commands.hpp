#pragma once

#include <optional>
#include <string>

namespace icsim {

/// `kind` may be empty, for all.
void list_command(const std::string& kind);
/// It overwrites nothing.
void copy_command(const std::string& name, const std::optional<std::string>& output);

}  // namespace icsim
