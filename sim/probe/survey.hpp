#pragma once

#include <functional>
#include <string>

#include "machine.hpp"

namespace icsim::probe {

/// Measures a machine and returns the probe's file. What cannot be measured is left out, with a note.
std::string survey(Machine& machine, const std::function<void(const std::string&)>& say);

}  // namespace icsim::probe
