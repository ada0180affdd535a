#pragma once

#include "icsim/collective/plan.hpp"
#include "icsim/engine/round.hpp"

namespace icsim {

class OperationBook;
class Replayer;

/// What moves a run's messages.
struct Carriers {
  Clock& clock;
  Courier& courier;
  /// Null if every round is to be moved.
  Replayer* replayer = nullptr;
  /// Null unless whole collectives are reused.
  OperationBook* book = nullptr;
};

/// Who runs a collective. All of it must last until the collective ends.
struct Members {
  const std::vector<DeviceId>& gpus;
  const Layout& layout;
  const Costs& costs;
};

/// Each round's messages start together, and the next round when the last has arrived and the software has
/// done its part.
void run_rounds(Plan plan, const Members& members, TaskId task, const Carriers& carriers, OnTaskEnd on_end);

}  // namespace icsim
