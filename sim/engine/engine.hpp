#pragma once

#include "icsim/platform/path_choice.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// What a scenario says about how its programs run.
struct Conditions {
  Fidelity fidelity = Fidelity::packet;
  PathPolicy path;
  Events events;
};

struct RunSettings {
  /// Move every packet, with no shortcut.
  bool exact = false;
  bool timeline = false;
  /// From when the timeline stays exact; from each track's first stall unless given.
  std::optional<Seconds> focus;
};

/// Rejects a program that could not run, without running it, and adds any warnings to it.
void check_program(const Platform& platform, Program& program);

/// Runs a program. Unless the fidelity is analytic this starts SimGrid, which a process can do only once.
RunResult run_program(const Platform& platform, const Program& program, const Conditions& conditions,
                      const RunSettings& settings);

}  // namespace icsim
