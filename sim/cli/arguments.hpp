#pragma once

#include <string>
#include <vector>

#include "icsim/core/node.hpp"

namespace icsim {

/// Wraps a flag's value as a YAML node, so that the readers of YAML values can check it.
Node argument_value(const std::string& flag, const std::string& text);

/// Gives the platform with this bundled name or in this file, after the changes of --set.
Node resolve_with(const std::string& platform, const std::vector<std::string>& overrides);

}  // namespace icsim
