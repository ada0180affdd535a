#pragma once

#include <functional>

#include "icsim/engine/conditions.hpp"
#include "icsim/network/work_limits.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

struct RunSettings {
  /// Move every packet, with no shortcut.
  bool exact = false;
  bool timeline = false;
  /// From when the timeline stays exact; from each track's first stall unless given.
  std::optional<Seconds> focus;
  /// Called often, with an estimate of the share done.
  std::function<void(double)> on_progress;
  /// Called before a run that is expected to take over ten seconds.
  std::function<void(const std::string&)> on_warning;
  /// Whether to work out the textbook's time too.
  bool textbook = true;
  WorkLimits limits;
};

/// Rejects a program that could not run, without running it, and adds any warnings to it.
void check_program(const Platform& platform, const Conditions& conditions, Program& program);

/// Runs a program. Unless the fidelity is analytic this starts SimGrid, which a process can do only once.
RunResult run_program(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings);

}  // namespace icsim
