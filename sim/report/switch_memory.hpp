// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/study_result.hpp"

namespace icsim {

/// These switches have the same number of ports and the same buffer memory.
struct SwitchMemory {
  std::vector<DeviceId> members;
  std::size_t ports = 0;
  /// This is the buffer memory of one switch. It is empty if a buffer is unbounded.
  std::optional<Bytes> memory;
};

/// Gives the switches whose buffers a series sweeps, as they are on the platform of one of its runs. A chip
/// is built with a buffer on every port, so the ports that the platform leaves unwired count too.
std::vector<SwitchMemory> swept_switches(const Platform& platform, const BufferSeries& series);

}  // namespace icsim
