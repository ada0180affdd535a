#pragma once

#include <optional>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// What a cluster draws: so much for each node, and so much once.
struct Power {
  Watts node;
  Watts overhead;
  std::optional<Watts> budget;

  Watts of(std::size_t nodes) const { return overhead + node * nodes; }
  std::size_t nodes_within(Watts limit) const;
};

Power read_power_map(const Node& map);

}  // namespace icsim
