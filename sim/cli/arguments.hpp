#pragma once

#include <string>
#include <vector>

#include "icsim/core/node.hpp"

namespace icsim {

/// A flag's value, for the readers of YAML values.
Node argument_value(const std::string& flag, const std::string& text);

/// A bundled name or a file, after the changes of --set.
Node resolve_with(const std::string& platform, const std::vector<std::string>& overrides);

}  // namespace icsim
