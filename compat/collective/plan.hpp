#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/collective/family.hpp"
#include "icsim/collective/stream_plan.hpp"

namespace icsim {

/// Rounds that ask the same of the software.
struct Phase {
  Schedule schedule;
  Effort effort;
};

/// How a stack runs a collective.
struct Plan {
  std::string_view algorithm;
  std::optional<Protocol> protocol;
  std::size_t channels = 1;
  /// Nothing under the ideal stack, whose rounds cost only what the network takes.
  std::optional<Kernel> kernel;
  std::vector<Phase> phases;
};

Plan plan_collective(const Request& request, const Library& library);

}  // namespace icsim
