#pragma once

#include "icsim/platform/platform.hpp"

namespace icsim {

/// Turns one node's hardware into a cluster, as the `cluster` map of `platform` describes. `nodes`, if not
/// null, replaces the map's own number.
void build_cluster(Hardware& hardware, const Node& platform, const Node* nodes, const Scale& scale);

}  // namespace icsim
