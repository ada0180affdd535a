// This header is internal: it may change in any release.
#pragma once

#include "icsim/study/trial_runner.hpp"

namespace icsim {

struct TrialSetup {
  const ScenarioFile& file;
  /// These changes made `scenario` out of the file.
  Changes changes;
  const Scenario& scenario;
  bool exact = false;
  std::size_t workers = 1;
};

/// Settles what limits each of a scenario's runs. A *relief* is a change that doubles one resource or halves
/// one latency, and a *trial* runs the scenario again with one relief. This tries the reliefs that could be
/// the best, the likeliest first. All trials together stay within a fixed amount of counted work, so a long
/// run gets none and keeps its inferred limit. The result does not depend on the number of workers.
void measure_limits(const TrialSetup& setup, std::vector<RunResult>& runs);

/// Takes the savings of a run's reliefs from its what-ifs, which have measured them all.
void adopt_what_ifs(const std::vector<WhatIf>& what_ifs, RunResult& run);

}  // namespace icsim
