#pragma once

#include "icsim/study/trial_runner.hpp"

namespace icsim {

/// Improves one thing at a time and ranks the changes by the time that they save on `baseline`, which is
/// the runner's scenario as it stands.
std::vector<WhatIf> rank_what_ifs(TrialRunner& runner, const Platform& platform, const RunResult& baseline);

}  // namespace icsim
