#pragma once

#include <filesystem>

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Turns a bundled name, a path or a platform written in place into one map, with its bases merged in.
Node resolve_platform(const Node& reference, const std::filesystem::path& folder);

/// Builds and checks a resolved platform.
Platform read_platform(const Node& resolved);

}  // namespace icsim
