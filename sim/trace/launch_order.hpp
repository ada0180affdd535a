// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/profile.hpp"

namespace icsim::trace {

/// Sorts a profile's operations into the order in which the host issued them, and gives the time at which it
/// issued each. Those of one stream stay in the order in which they ran.
std::vector<Seconds> sort_by_launch(Profile& profile);

/// The driver holds about a thousand launches, and a host that is so far ahead of its GPU waits in the next
/// one. Says of each host call whether it waited so. The operations must be sorted by launch.
std::vector<bool> find_blocked_launches(const Profile& profile);

/// A host can wait for its GPU in ways that the profiler does not record, such as polling an event. Says
/// whether this one did: after most of its collectives, it launches again at once, having been quiet.
bool waits_unrecorded(const Profile& profile);
/// Says whether a launch came just when an operation ended, after a host that was quiet since `last_launch`.
bool is_prompted_by(const Timed& operation, Seconds launch, Seconds last_launch);

}  // namespace icsim::trace
