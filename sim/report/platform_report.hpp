#pragma once

#include <string>

#include "icsim/platform/platform.hpp"

// These functions give what `icsim platform` prints.
namespace icsim {

std::string platform_text(const Platform& platform);
std::string platform_json(const Platform& platform);

}  // namespace icsim
