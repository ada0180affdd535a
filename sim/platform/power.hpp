#pragma once

#include <optional>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// Power models what a cluster draws:
///
///     power = overhead + node x the number of nodes
///
/// For example, 8 nodes of 10.2 kW with 5 kW of overhead draw 86.6 kW. The draw does not depend on the load.
struct Power {
  Watts node;
  Watts overhead;
  std::optional<Watts> budget;

  Watts of(std::size_t nodes) const { return overhead + node * nodes; }
  std::size_t nodes_within(Watts limit) const;
};

Power read_power_map(const Node& map);

}  // namespace icsim
