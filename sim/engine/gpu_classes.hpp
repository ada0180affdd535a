// This header is internal: it may change in any release.
#pragma once

#include <map>

#include "icsim/engine/stages.hpp"

namespace icsim {

/// Groups the GPUs that a timeline shows by stage and by how they spent the run's `time`, and adds the
/// classes and their timelines to a recording, which must have its events. A GPU whose speed changes has a
/// class to itself.
void add_gpu_classes(std::map<DeviceId, GpuTimeline> timelines, const Program& program, const Stages& stages,
                     Seconds time, Recording& recording);

/// Merges spans until they fit a budget, and keeps their sums.
std::vector<Span> summarised(std::vector<Span> spans, const TrackBudget& budget);

}  // namespace icsim
