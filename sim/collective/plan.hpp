#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/collective/request.hpp"
#include "icsim/collective/schedule.hpp"
#include "icsim/software/bill.hpp"
#include "icsim/software/tuning.hpp"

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

/// The software that runs the collectives.
struct Library {
  Stack stack = Stack::ideal;
  const Tuning& tuning;
  /// As in Kernel.
  std::size_t launches = 1;
};

Plan plan_collective(const Request& request, const Library& library);

/// Rejects a choice that the stack cannot run, and returns warnings of keys that it has no use for.
std::vector<std::string> check_choices(const Collective& collective, Stack stack);

}  // namespace icsim
