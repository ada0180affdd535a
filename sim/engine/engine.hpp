#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

struct RunSettings {
  Fidelity fidelity = Fidelity::packet;
  /// Move every packet, with no shortcut.
  bool exact = false;
  bool timeline = false;
  /// From when the timeline stays exact; from each track's first stall unless given.
  std::optional<Seconds> focus;
};

/// Rejects a program that could not run, without running it.
void check_program(const Platform& platform, const Program& program);

/// Runs a program. Unless the fidelity is analytic this starts SimGrid, which a process can do only once.
RunResult run_program(const Platform& platform, const Program& program, const RunSettings& settings);

}  // namespace icsim
