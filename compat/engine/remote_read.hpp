#pragma once

#include "icsim/engine/courier.hpp"
#include "icsim/engine/task_outcome.hpp"

namespace icsim {

/// The first request and its answer give the round trip. The rest of the data follows as one stream, and no
/// faster than a window of requests for each round trip.
void run_remote_read(const Transfer& transfer, TaskId task, Clock& clock, Courier& courier,
                     std::function<void(const Arrival&)> on_end);

}  // namespace icsim
