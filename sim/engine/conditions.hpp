#pragma once

#include "icsim/platform/path_choice.hpp"
#include "icsim/program/program.hpp"
#include "icsim/program/result.hpp"
#include "icsim/software/choices.hpp"

namespace icsim {

/// The conditions are what a scenario says about how its programs run.
struct Conditions {
  Fidelity fidelity = Fidelity::packet;
  PathPolicy path;
  Events events;
  Stack stack = Stack::nccl;
  Launch launch = Launch::process;
};

}  // namespace icsim
