// This header is internal: it may change in any release.
#pragma once

#include <optional>

#include "icsim/core/node.hpp"

namespace icsim {

/// Gives a platform with the keys of its `cluster.network.preset` written into its network and that network's
/// link type, or nothing if it names no preset. A preset replaces the values of the bundled platforms beneath
/// it. It keeps the user's values, such as those of its own file, a later file or --set. `notes` gets a
/// sentence on what the preset assumed and which values it kept.
std::optional<Node> with_network_preset(const Node& platform, std::vector<std::string>& notes);

}  // namespace icsim
