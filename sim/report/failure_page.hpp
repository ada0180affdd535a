// This header is internal: it may change in any release.
#pragma once

#include <string>

#include "icsim/core/error.hpp"

namespace icsim {

/// Gives the page of a run that did not finish. That of a deadlock draws its cycle of links.
std::string failure_page(const std::string& scenario_name, const Error& error);

}  // namespace icsim
