#pragma once

#include <vector>

#include "icsim/core/node.hpp"

namespace icsim {

/// Gives the single values that `node` stands for. It may be a YAML list, a text like "a,b,c", a range like
/// "2KB..20KB+2KB" or "1KiB..1GiB*2", or one value.
std::vector<Node> expand_values(const Node& node);

struct Measures {
  std::vector<double> numbers;
  std::string unit;
};
/// Converts values to numbers in "B", "s" or "B/s", or else in whatever unit they all have. It gives no
/// numbers if the values are not quantities of one kind.
Measures measure(const std::vector<Node>& values);

}  // namespace icsim
