// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// An EventText describes everything that changes at one time of a run.
struct EventText {
  Seconds at;
  std::string text;
};

/// Describes the events of a run that has a recording, in order, up to its end.
std::vector<EventText> describe_events(const Platform& platform, const RunResult& run);

}  // namespace icsim
