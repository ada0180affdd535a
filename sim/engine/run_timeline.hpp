// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/gpu_classes.hpp"
#include "icsim/engine/reliefs.hpp"
#include "icsim/program/operations.hpp"

namespace icsim {

/// Adds the tracks of these channels to a recording.
using TrackSource = std::function<void(std::span<const ChannelId>, Recording&)>;

/// Gives a finished run its recording, and the plain spans of its GPUs and links that summarise it. A link
/// that the source has no track for gets one span with its totals.
void add_timeline(const FinishedRun& run, const Operations& operations,
                  std::map<DeviceId, GpuTimeline> timelines, const TrackSource& source,
                  std::optional<Seconds> focus, RunResult& result);

}  // namespace icsim
