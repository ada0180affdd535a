// These are the results of raw transfers. Include them through result.hpp, which is the stable header.
#pragma once

#include <string>

#include "icsim/core/units.hpp"

namespace icsim {

/// This describes the routes of the first pair of devices in the run that had a choice of them.
struct PathResult {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string fast;
  std::string slow;
  /// The slow route is the cheaper one below this size. The size is 0 if it never is.
  double crossover_bytes = 0;
  bool slow_was_taken = false;
};

struct TransferResult {
  Seconds finish;
  /// This is the type of the link on which the transfer left its sender.
  std::string path;
};

}  // namespace icsim
