#pragma once

#include <filesystem>

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Turns a bundled name, a path or a platform written in place into one map, with its bases merged in.
Node resolve_platform(const Node& reference, const std::filesystem::path& folder);

/// Builds and checks a resolved platform, with as many nodes as `nodes` says if it is not null.
Platform read_platform(const Node& given, const Node* nodes = nullptr);

}  // namespace icsim
