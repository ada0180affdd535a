// These are the results of raw transfers. Include result.hpp, which is where this is promised to stay.
#pragma once

#include <string>

#include "icsim/core/units.hpp"

namespace icsim {

/// Of the first pair of devices in the run that had a choice of routes.
struct PathResult {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string fast;
  std::string slow;
  /// Below this the slow route is the cheaper; 0 if it never is.
  double crossover_bytes = 0;
  bool slow_was_taken = false;
};

struct TransferResult {
  Seconds finish;
  /// The type of the link that it left on.
  std::string path;
};

}  // namespace icsim
