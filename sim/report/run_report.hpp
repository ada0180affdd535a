#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/study_result.hpp"

namespace icsim {

/// A RunReport holds what a scenario's reports are made from. The details and what-ifs are those of the last
/// run.
struct RunReport {
  std::string scenario_name;
  const Platform& platform;
  std::vector<RunResult> runs;
  std::vector<WhatIf> what_ifs;
  /// If this is set, every link is listed, even if there are very many.
  bool lists_all_links = false;
};

}  // namespace icsim
