#pragma once

#include <vector>

#include "icsim/core/node.hpp"

namespace icsim {

/// The single values that `node` stands for: a YAML list, "a,b,c", "2KB..20KB+2KB", "1KiB..1GiB*2", or one
/// value.
std::vector<Node> expand_values(const Node& node);

struct Measures {
  std::vector<double> numbers;
  std::string unit;
};
/// Values as numbers in "B", "s" or "B/s", or in the other unit that they all have. No numbers if they
/// are not quantities of one kind.
Measures measure(const std::vector<Node>& values);

}  // namespace icsim
