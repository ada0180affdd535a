// This header is internal: it may change in any release.
#pragma once

#include "icsim/report/findings.hpp"

// These functions put a run's limit and its relief into words.
namespace icsim {

std::string describe_limit(const Platform& platform, const RunResult& run, const Limit& limit);
/// Says which --set relieves the limit, and whether its saving was measured. It is empty if there is no
/// limit.
std::string describe_relief(const RunResult& run);
/// Gives the best relief that a --set can make, or null if none of those helps.
const Relief* best_with_set(const RunResult& run);
std::string buffer_against_bdp(const Channel& channel);

}  // namespace icsim
