// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/profile.hpp"

namespace icsim::trace {

/// Sorts a profile's operations into the order in which the host issued them, and gives the time at which it
/// issued each. Those of one stream stay in the order in which they ran.
std::vector<Seconds> sort_by_launch(Profile& profile);

/// Says of each host call whether it waited for room in the driver's queue. The driver holds about a thousand
/// launches, and a host that is that far ahead of its GPU waits in the next one. The operations must be
/// sorted by launch.
std::vector<bool> find_blocked_launches(const Profile& profile);

/// Says whether the host waits for its GPU in a way that the profiler does not record, such as polling an
/// event. The sign is that the host is quiet during most of its collectives, and launches again as soon as
/// they end.
bool waits_unrecorded(const Profile& profile);
/// Says whether a launch came just when an operation ended, after a host that was quiet since `last_launch`.
bool is_prompted_by(const Timed& operation, Seconds launch, Seconds last_launch);

}  // namespace icsim::trace
