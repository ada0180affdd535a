// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/program.hpp"

namespace icsim {

/// A family is the kind of kernel that a real stack runs for the algorithm that a collective names.
enum class Family { chosen_by_nccl, ring, tree, nvls, pat, sends, peer, textbook };

Family family_of(const Collective& collective);

/// Rejects a choice that the stack cannot run, and returns warnings of keys that it has no use for.
std::vector<std::string> check_choices(const Collective& collective, Stack stack);

}  // namespace icsim
