#pragma once

#include "icsim/engine/engine.hpp"

namespace icsim {

/// Each warns, through the settings, of a run that will take minutes.
void warn_of_many_pairs(const Platform& platform, const Program& program, const RunSettings& settings);
void warn_if_long(Fidelity fidelity, const RunResult& textbook, const RunSettings& settings);

}  // namespace icsim
