#pragma once

#include "icsim/study/lab.hpp"

namespace icsim {

/// Improves one thing at a time and ranks the changes by the time that they save on `baseline`, which is
/// the lab's scenario as it stands.
std::vector<WhatIf> rank_what_ifs(Lab& lab, const Platform& platform, const RunResult& baseline);

}  // namespace icsim
