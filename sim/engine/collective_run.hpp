#pragma once

#include "icsim/collective/schedule.hpp"
#include "icsim/engine/courier.hpp"
#include "icsim/engine/task_outcome.hpp"

namespace icsim {

/// The ideal stack: each round's messages start together, and a barrier follows the last of them.
/// `devices` must last until `on_end` is called.
void run_rounds(Schedule schedule, const std::vector<DeviceId>& devices, TaskId task, Courier& courier,
                OnTaskEnd on_end);

}  // namespace icsim
