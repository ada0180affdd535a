#pragma once

#include "icsim/engine/round.hpp"

namespace icsim {

class Replayer;

/// What moves a run's messages.
struct Carriers {
  Clock& clock;
  Courier& courier;
  /// Null if every round is to be moved.
  Replayer* replayer = nullptr;
};

/// The ideal stack: each round's messages start together, and a barrier follows the last of them.
/// `gpus` must last until `on_end` is called.
void run_rounds(Schedule schedule, const std::vector<DeviceId>& gpus, TaskId task, const Carriers& carriers,
                OnTaskEnd on_end);

}  // namespace icsim
