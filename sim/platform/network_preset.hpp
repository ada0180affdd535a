// This header is internal: it may change in any release.
#pragma once

#include <optional>

#include "icsim/core/node.hpp"

namespace icsim {

/// Gives a platform with the keys of its `cluster.network.preset` written into its network and that network's
/// link type, or nothing if it names no preset. A preset replaces what the files beneath it say. It leaves
/// what its own file, a later one or --set says. `notes` gets a sentence on what it assumed and left.
std::optional<Node> with_network_preset(const Node& platform, std::vector<std::string>& notes);

}  // namespace icsim
