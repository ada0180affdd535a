#pragma once

#include <string>
#include <vector>

#include "icsim/platform/platform.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/json.hpp"

namespace icsim {

/// Describes what bounds the size of a cluster: its power, its NICs' connection state, and who starts their
/// transfers.
std::vector<Finding> limit_findings(const Platform& platform);
Json limits_json(const Platform& platform);

}  // namespace icsim
