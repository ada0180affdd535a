// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/task_record.hpp"
#include "icsim/program/operations.hpp"

namespace icsim {

/// Sums the stalls of a result's channels by operation and root, and gives each sum its cost.
///
/// A task on the critical `path` knows how much of its time was stalls, and on which links its last messages
/// stalled longest. That time is shared among the roots that its operation has on those links, in proportion
/// to their stalls. A root that a link merely feeds gets a share only if there is no other. For example, a
/// dispatch that lost 30 µs on a link where dispatches stalled 8 ms for a hot GPU's port and 2 ms for a
/// spine's charges those 24 µs and 6 µs.
std::vector<Stall> find_stalls(const Platform& platform, const Program& program, const Operations& operations,
                               const std::vector<TaskRecord>& records, const std::vector<TaskId>& path,
                               const RunResult& result);

/// Puts stalls in order of cost, and notes which are like each other.
void rank_stalls(const Platform& platform, std::vector<Stall>& stalls);

}  // namespace icsim
