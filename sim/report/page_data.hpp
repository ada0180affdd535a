// This header is internal: it may change in any release.
#pragma once

#include "icsim/report/json.hpp"

// These give what the page of a run draws. The run must have a recording.
namespace icsim {

/// Gives the data of the timeline. page/tracks.js reads it, and says what its arrays hold.
Json timeline_json(const Platform& platform, const RunResult& run);
/// Gives the whole platform as a few nodes, each a device or all others of one sort, and the links between
/// them by direction and role.
Json topology_json(const Platform& platform, const RunResult& run);

}  // namespace icsim
