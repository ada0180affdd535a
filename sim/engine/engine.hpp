#pragma once

#include <functional>

#include "icsim/engine/conditions.hpp"
#include "icsim/network/work_limits.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

struct RunSettings {
  /// If this is set, the run moves every packet and takes no shortcut.
  bool exact = false;
  bool timeline = false;
  /// The timeline stays exact from this time on, or from each track's first stall if none is given.
  std::optional<Seconds> focus;
  /// The run calls this often, with an estimate of the share that is done.
  std::function<void(double)> on_progress;
  /// This is called before a run that is expected to take over ten seconds.
  std::function<void(const std::string&)> on_warning;
  /// If this is set, the run also works out the *textbook's* time: that of the ideal stack at analytic
  /// fidelity.
  bool textbook = true;
  WorkLimits limits;
};

/// Rejects a program that could not run, without running it, and adds any warnings to it.
void check_program(const Platform& platform, const Conditions& conditions, Program& program);

/// Runs a program. Unless the fidelity is analytic this starts SimGrid, which a process can do only once.
RunResult run_program(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings);

}  // namespace icsim
